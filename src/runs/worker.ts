import { SYSTEM } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { SignoffError } from '../base/errors.js';
import type { Catalog } from '../catalog/catalog.js';
import { type Database, optimistically, type Sql } from '../db/database.js';
import type { JobId } from '../db/job-rows.js';
import type { Queue } from '../db/queue.js';
import type { Signal } from '../engine/command.js';
import { awaits, isQueued } from '../engine/state.js';
import { longestQueued } from '../projects/gates.js';
import type { Versions } from '../projects/projects.js';
import { type Caller, retryAt } from './caller.js';
import { relatedEntrypoint } from './entrypoints.js';
import { wasOverdue } from './history.js';
import type { CallJob, HookJob, SignalJob } from './jobs.js';
import { childId, findRun, type Lock, type Runnable, type StoredRun } from './run-rows.js';
import type { Runs } from './runs.js';
import { restaffRuns } from './staffing.js';
import { openTaskRows } from './task-rows.js';
import { UNRESTRICTED } from './viewer.js';

type JobOf<Type extends SignalJob['type']> = Extract<SignalJob, { type: Type }>;

/** Does the jobs of runs. Any job may come twice or late, so each first asks whether it is still awaited. */
export class Worker {
  constructor(
    private readonly database: Database,
    private readonly queue: Queue,
    private readonly runs: Runs,
    private readonly versions: Versions,
    private readonly catalog: Catalog,
    private readonly caller: Caller,
  ) {}

  start(): void {
    this.queue.work<SignalJob>('signals', (job, id) => this.perform(job, id));
    this.queue.work<CallJob>('effects', (job, id) => this.call(job, id));
    this.queue.work<HookJob>('hooks', (job, id) => this.runs.hooks.perform(job, id, this.catalog));
  }

  private perform(job: SignalJob, id: string): Promise<unknown> {
    if (job.type === 'signal') return this.signal(job.run, job.signal, { queue: 'signals', id });
    if (job.type === 'start_child') return this.startChild(job);
    if (job.type === 'cancel_child') return this.cancelChild(job);
    if (job.type === 'admit') return this.admit(job.projectId);
    if (job.type === 'restaff') return restaffRuns(this.database, this.runs);
    return this.markOverdue(job);
  }

  private async awaiting(sql: Sql, id: number, ticket: number, lock?: Lock): Promise<StoredRun | undefined> {
    const run = await findRun(sql, UNRESTRICTED, id, lock);
    return run && awaits(run.state, ticket) ? run : undefined;
  }

  /** `read` is the run as it was a moment ago, which saves reading it again unless it has changed. */
  private signal(id: number, signal: Signal, job?: JobId, read?: StoredRun): Promise<'settled' | undefined> {
    return optimistically(this.database, async (sql) => {
      const run =
        (!sql.isTransaction && read) || (await this.awaiting(sql, id, signal.ticket, 'for update of r'));
      if (!run) return undefined;
      await this.runs.apply(await this.runs.access(sql, SYSTEM), run, signal, job);
      return 'settled';
    });
  }

  /** The parent is held meanwhile, so that a command that cancels this child finds it. */
  private async startChild(job: JobOf<'start_child'>): Promise<void> {
    const { run: parentId, ticket, variables, agreed, kept } = job;
    try {
      await this.database.transaction(async (tx) => {
        const parent = await this.awaiting(tx, parentId, ticket, 'for update of r');
        if (!parent || (await childId(tx, parentId, ticket))) return;
        const child = { ...parent, parentId, parentTicket: ticket, rootId: parent.rootId ?? parentId };
        const access = await this.runs.access(tx, SYSTEM);
        await this.runs.start(
          access,
          await this.calleeOf(tx, parent, job),
          child,
          { variables, agreed, kept },
          parent.state.run.depth + 1,
        );
      });
    } catch (error) {
      if (!(error instanceof SignoffError) || error.code === 'unavailable') throw error;
      await this.signal(parentId, {
        type: 'failure',
        ticket,
        code: error.code,
        message: error.message,
        uncatchable: true,
      });
    }
  }

  private async calleeOf(
    tx: Sql,
    parent: StoredRun,
    { processCode, projectId: calleeId }: JobOf<'start_child'>,
  ): Promise<Runnable> {
    const { projectId, projectVersionId } = parent;
    if (projectId && calleeId) return relatedEntrypoint(tx, this.versions, projectId, calleeId, processCode);
    const process = await this.runs.callees.process(tx, processCode, projectVersionId);
    return { ...process, projectId, projectVersionId };
  }

  /** Admits the run that has waited longest, and then the next, until one has to go on waiting. */
  private async admit(projectId: string): Promise<void> {
    const admitOne = async (tx: Sql): Promise<boolean> => {
      const id = await longestQueued(tx, projectId);
      const queued = id && (await findRun(tx, UNRESTRICTED, id, 'for update of r'));
      if (!queued || !isQueued(queued.state)) return !!id;
      const { run } = await this.runs.apply(await this.runs.access(tx, SYSTEM), queued, { type: 'admit' });
      return !isQueued(run.state);
    };
    while (await this.database.transaction(admitOne));
  }

  private cancelChild({ run: parentId, ticket }: JobOf<'cancel_child'>): Promise<void> {
    return this.database.transaction(async (tx) => {
      const id = await childId(tx, parentId, ticket);
      const child = id && (await findRun(tx, UNRESTRICTED, id, 'for update of r'));
      if (child && !child.endedAt)
        await this.runs.apply(await this.runs.access(tx, SYSTEM), child, { type: 'cancel' });
    });
  }

  private markOverdue({ run: id, task: number }: JobOf<'overdue'>): Promise<void> {
    return this.database.transaction(async (tx) => {
      const run = await findRun(tx, UNRESTRICTED, id, 'for update of r');
      const tasks = run ? await openTaskRows(tx, [run]) : [];
      const row = tasks.find(({ task }) => task.number === number);
      if (!run || !row || (await wasOverdue(tx, run.runId, row.id))) return;
      await audit(tx, SYSTEM, [{ type: 'task.overdue', runId: run.runId, taskId: row.id }]);
      const { people } = await this.runs.access(tx, SYSTEM);
      await this.runs.hooks.enqueue(tx, run, tasks, [{ type: 'task.overdue', task: row.task }], people);
    });
  }

  private async call(job: CallJob, id: string): Promise<unknown> {
    const run = await this.awaiting(this.database, job.run, job.ticket);
    if (!run) return undefined;
    const { signal, retryAfter } = await this.caller.perform(run, job);
    if (signal.type !== 'failure' || job.attempt >= job.retry)
      return this.signal(run.id, signal, { queue: 'effects', id }, run);
    const again = { at: retryAt(job.attempt, retryAfter), data: { ...job, attempt: job.attempt + 1 } };
    return this.queue.send(this.database, 'effects', [again]);
  }
}
