import { PERMISSIONS, type Principal } from '../access/principal.js';
import type { People, Person } from '../base/people.js';
import { unique } from '../base/values.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Hook } from '../config/hooks.js';
import type { Sql } from '../db/database.js';
import type { Queue } from '../db/queue.js';
import { applyMapping } from '../engine/variables.js';
import { holds } from '../expressions/expression.js';
import type { HookJob } from './jobs.js';
import type { StoredRun } from './run-rows.js';
import { findTaskRow, type TaskRow } from './task-rows.js';
import type { Views } from './views.js';

export interface Occasion {
  event: string;
  taskId?: number;
}

/** A hook is the operator's own config, so it may do anything but decide a task or administer. */
const HOOK: Principal = {
  keyId: 'hook',
  userId: 'system',
  permissions: PERMISSIONS.filter((permission) => permission !== 'admin' && permission !== 'tasks.act'),
  projects: ['*'],
  via: 'hook',
};

export class Hooks {
  constructor(
    /** By event. A reload replaces them. */
    public configured: Map<string, Hook>,
    private readonly queue: Queue,
    private readonly views: Views,
  ) {}

  /** Queues with the commit. Nothing is evaluated yet, so no hook can fail a command. */
  async enqueue(tx: Sql, stored: StoredRun, occasions: Occasion[], people: People): Promise<void> {
    const hooked = occasions.filter(({ event }) => this.configured.has(event));
    if (hooked.length === 0) return;
    const view = await this.views.run(tx, stored);
    const jobs: { data: HookJob }[] = [];
    for (const { event, taskId } of hooked) {
      const row = taskId === undefined ? undefined : await findTaskRow(tx, taskId);
      const recipients = row ? recipientsOf(row, people) : [people.get(stored.startedBy)];
      const task = row ? this.views.task(row) : null;
      const run = { ...view, openTasks: task ? [task] : view.openTasks };
      jobs.push({ data: { event, names: { run, task, recipients } } });
    }
    await this.queue.send(tx, 'hooks', jobs);
  }

  async perform({ event, names }: HookJob, jobId: string, catalog: Catalog): Promise<void> {
    const hook = this.configured.get(event);
    const scope = { names, now: Date.now() };
    if (!hook || (hook.if && !holds(hook.if, scope))) return;
    await catalog.invokeOnce(hook.operation, applyMapping(hook.with, scope), HOOK, jobId);
  }
}

function recipientsOf({ task }: TaskRow, people: People): Person[] {
  const ids = unique([...task.users, ...task.roles.flatMap((role) => people.membersOf(role))]);
  return ids
    .filter((id) => !task.barred.includes(id))
    .map((id) => people.get(id))
    .filter((person) => person.active);
}
