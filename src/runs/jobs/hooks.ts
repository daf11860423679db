import type { Logger } from 'pino';
import { PERMISSIONS, type Principal } from '../../access/principal.js';
import type { Clock } from '../../base/clock.js';
import type { Metrics } from '../../base/metrics.js';
import type { People, Person } from '../../base/people.js';
import type { Hook } from '../../config/hooks.js';
import type { ConcurrencyLimiter } from '../../connections/concurrency-limiter.js';
import type { Sql } from '../../db/database.js';
import type { RunningJob } from '../../db/jobs/job-pump.js';
import type { JobQueue } from '../../db/jobs/job-queue.js';
import { markBegun } from '../../db/jobs/job-rows.js';
import { applyMapping } from '../../engine/flow/variables.js';
import type { Event } from '../../engine/model/events.js';
import { audienceOf, holdersOf } from '../../engine/rules/people/holders.js';
import { holds, type Scope, spellingsOf } from '../../expressions/expression.js';
import { splitName } from '../../schema/operation.js';
import type { StoredRun } from '../store/run-rows.js';
import type { TaskRow } from '../store/task-rows.js';
import { readEffectsNotUndone } from '../store/write-rows.js';
import type { Views } from '../views/run-views.js';
import { acquireSlot } from './connection-limit.js';
import type { OperationCaller } from './operation-caller.js';
import type { HookJob } from './payloads.js';

/** An event of the engine, or a task that has become overdue. */
type HookEvent = Event | { type: 'task.overdue'; task: { number: number } };

/** The hooks under `on` in server.yaml. */
export class Hooks {
  constructor(
    /** By event name. Reloading the config replaces the map. */
    public configured: Map<string, Hook>,
    private readonly queue: JobQueue,
    private readonly views: Views,
    readonly timeZone: string,
  ) {}

  listensTo(events: HookEvent[]): boolean {
    return events.some(({ type }) => this.configured.has(type));
  }

  /**
   * Queues a job for each event that has a hook, in the command's transaction. The hook's expressions are evaluated
   * by the job, so a faulty hook cannot fail a command.
   */
  async enqueue(
    tx: Sql,
    stored: StoredRun,
    tasks: TaskRow[],
    events: HookEvent[],
    people: People,
  ): Promise<void> {
    if (!this.listensTo(events)) return;
    const view = this.views.run(stored, tasks, (await readEffectsNotUndone(tx, [stored])).get(stored.id));
    const byNumber = new Map(tasks.map((row) => [row.task.number, row]));
    const jobs: { data: HookJob }[] = [];
    for (const fired of events.filter((one) => this.listensTo([one]))) {
      const { type: event } = fired;
      const row =
        event === 'task.created' || event === 'task.overdue' ? byNumber.get(fired.task.number) : undefined;
      const recipients = row ? recipientsOf(row, people) : [people.get(stored.startedBy)];
      const task = row ? this.views.task(row) : null;
      const run = { ...view, openTasks: task ? [task] : view.openTasks };
      jobs.push({ data: { event, names: { run, task, recipients } } });
    }
    await this.queue.send(tx, 'hooks', jobs);
  }
}

function recipientsOf({ task }: TaskRow, people: People): Person[] {
  return holdersOf(audienceOf(task), people).map((id) => people.get(id));
}

/** A hook is the operator's own config, so it may do anything but decide a task or administer. */
const HOOK: Principal = {
  keyId: 'hook',
  userId: 'system',
  permissions: PERMISSIONS.filter((permission) => permission !== 'admin' && permission !== 'tasks.act'),
  projects: ['*'],
  via: 'hook',
};

/** Makes the calls of hooks. If `perform` throws, the queue retries the job. */
export class HookWorker {
  constructor(
    private readonly sql: Sql,
    private readonly hooks: Hooks,
    private readonly caller: OperationCaller,
    private readonly limiter: ConcurrencyLimiter,
    private readonly metrics: Metrics,
    private readonly logger: Logger,
    private readonly clock: Clock,
  ) {}

  async perform({ event, names }: HookJob, running: RunningJob): Promise<unknown> {
    const hook = this.hooks.configured.get(event);
    const scope = { names, now: this.clock.now(), timeZone: this.hooks.timeZone };
    if (!hook || (hook.if && !holds(hook.if, scope))) return undefined;
    const slot = await acquireSlot(this.sql, this.limiter, splitName(hook.operation)[0], running);
    return slot ? this.call(event, hook, scope, running.id).finally(slot.release) : 'acknowledged';
  }

  /** Before a write that is not idempotent, the job is marked as begun. A marked job never sends it again. */
  private async call(event: string, hook: Hook, scope: Scope, id: string): Promise<void> {
    const { writeOptions, make } = await this.caller.prepare(hook.operation, {
      ...hook,
      spellings: spellingsOf(hook.with),
    });
    const input = applyMapping(hook.with, { ...scope, isForWrite: !!writeOptions });
    const isAtMostOnce = !!writeOptions && !writeOptions.idempotent;
    const job = { queue: 'hooks', id };
    const giveUp = (what: string, cause: string): void =>
      this.logger.warn({ event, job: id, operation: hook.operation, cause }, what);
    const unknown = (cause: string): void => {
      this.metrics.unknownHooks.inc({ event });
      giveUp("a hook's call may have been made, and is not repeated (outcome_unknown)", cause);
    };
    if (isAtMostOnce && !(await markBegun(this.sql, job, true)))
      return unknown('It had begun before a crash or a restore.');
    const outcome = await make(input, HOOK, id);
    if (outcome.type === 'result') return;
    if (isAtMostOnce && outcome.effect === 'unknown') return unknown(outcome.message);
    if (isAtMostOnce && outcome.effect === 'partial')
      return giveUp("a hook's tool has failed, and is not called again", outcome.message);
    if (isAtMostOnce) await markBegun(this.sql, job, false);
    throw new Error(outcome.message);
  }
}
