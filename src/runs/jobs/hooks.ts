import type { People, Person } from '../../base/people.js';
import type { Hook } from '../../config/hooks.js';
import type { Sql } from '../../db/database.js';
import type { JobQueue } from '../../db/jobs/job-queue.js';
import type { Event } from '../../engine/model/events.js';
import { audienceOf, holdersOf } from '../../engine/rules/people/holders.js';
import type { StoredRun } from '../store/run-rows.js';
import type { TaskRow } from '../store/task-rows.js';
import { effectsOf } from '../store/write-rows.js';
import type { Views } from '../views/run-views.js';
import type { HookJob } from './payloads.js';

/** An event of the engine, or a task that has become overdue. */
type Occasion = Event | { type: 'task.overdue'; task: { number: number } };

export class Hooks {
  constructor(
    /** By event. A reload replaces them. */
    public configured: Map<string, Hook>,
    private readonly queue: JobQueue,
    private readonly views: Views,
    readonly timeZone: string,
  ) {}

  hears(occasions: Occasion[]): boolean {
    return occasions.some(({ type }) => this.configured.has(type));
  }

  /** Queues with the commit. Nothing is evaluated yet, so no hook can fail a command. */
  async enqueue(
    tx: Sql,
    stored: StoredRun,
    tasks: TaskRow[],
    occasions: Occasion[],
    people: People,
  ): Promise<void> {
    if (!this.hears(occasions)) return;
    const view = this.views.run(stored, tasks, (await effectsOf(tx, [stored])).get(stored.id));
    const byNumber = new Map(tasks.map((row) => [row.task.number, row]));
    const jobs: { data: HookJob }[] = [];
    for (const occasion of occasions.filter((one) => this.hears([one]))) {
      const { type: event } = occasion;
      const row =
        event === 'task.created' || event === 'task.overdue' ? byNumber.get(occasion.task.number) : undefined;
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
