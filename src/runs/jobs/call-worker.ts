import { SYSTEM } from '../../access/principal.js';
import { type Clock, sleep } from '../../base/clock.js';
import { reachCommitPoint } from '../../base/commit-points.js';
import { SignoffError } from '../../base/errors.js';
import type { ConcurrencyLimiter } from '../../connections/concurrency-limiter.js';
import type { Database, Sql } from '../../db/database.js';
import type { RunningJob } from '../../db/jobs/job-pump.js';
import type { JobQueue } from '../../db/jobs/job-queue.js';
import { retryAt } from '../../engine/flow/schedule.js';
import type { Answer, Sending } from '../../engine/model/commands.js';
import { splitName } from '../../schema/operation.js';
import type { Applied, Runs } from '../runs.js';
import { lockAncestors, type StoredRun } from '../store/run-rows.js';
import { takeTurn } from './connection-limit.js';
import { deliverResult, findAwaitingRun } from './deliver-result.js';
import type { CallOutcome } from './operation-caller.js';
import { type OperationCaller, principalOf } from './operation-caller.js';
import type { CallJob } from './payloads.js';
import { sendingOf } from './write-options.js';

/** How long the answer to a write is held in memory while the database is away. */
const KEEP_ANSWER_SECONDS = 600;

/** Makes the calls of runs. A job may come twice or late, so a write is sent only once the engine has recorded it. */
export class CallWorker {
  constructor(
    private readonly database: Database,
    private readonly queue: JobQueue,
    private readonly runs: Runs,
    private readonly caller: OperationCaller,
    private readonly slots: ConcurrencyLimiter,
    private readonly clock: Clock,
  ) {}

  async perform(job: CallJob, running: RunningJob): Promise<unknown> {
    const { database, slots } = this;
    const first = await findAwaitingRun(database, job.run, job.ticket);
    if (!first) return undefined;
    const tell = async (isWaiting: boolean): Promise<StoredRun | undefined> =>
      first.entrypointId
        ? (await deliverResult(database, this.runs, job.run, { type: 'slot', ticket: job.ticket, isWaiting }))
            ?.run
        : findAwaitingRun(database, job.run, job.ticket);
    const connection = job.type === 'think' ? job.request.model : splitName(job.operation)[0];
    const turn = await takeTurn(
      { sql: database, slots },
      connection,
      'effects',
      running,
      async () => job.hasWaited || tell(true),
    );
    if (!turn) return 'settled';
    try {
      const run = turn.hasWaited || job.hasWaited ? await tell(false) : first;
      return run && (await this.call(run, job, running));
    } finally {
      turn.release();
    }
  }

  private async call(run: StoredRun, job: CallJob, running: RunningJob): Promise<unknown> {
    if (job.type === 'think') return this.endRead(run, job, running, await this.caller.think(job.request));
    const { terms, make } = await this.caller.prepare(job.operation, job);
    // A write that was begun stays one, also if the tool has since been found to be a read.
    const begun = run.state.visits.find(({ ticket }) => ticket === job.ticket)?.write;
    const write = terms ?? (begun && { idempotent: true, repeats: true, timeoutMs: 0 });
    if (!write) return this.endRead(run, job, running, await make(job.input, principalOf(run), job.key));

    reachCommitPoint('before_write_recorded');
    const recorded = await this.record(run, sendingOf(job, write));
    if (!recorded?.sends) return undefined;
    reachCommitPoint('before_write_sent');
    const outcome = await make(job.input, principalOf(run), recorded.sends);
    reachCommitPoint('before_answer_stored');
    const answer = { ...outcome, ticket: job.ticket, writeId: recorded.sends, attempt: job.attempt };
    return this.keep(recorded.run, answer, running);
  }

  /** The runs above a child are held meanwhile, so that none of them goes on past the write as it begins. */
  private record(run: StoredRun, sending: Sending): Promise<Applied | undefined> {
    if (!run.parentId) return deliverResult(this.database, this.runs, run.id, sending, { read: run });
    return this.database.transaction(async (tx: Sql) => {
      await lockAncestors(tx, run.id);
      const locked = await findAwaitingRun(tx, run.id, sending.ticket, 'for update of r');
      return locked && this.runs.apply(await this.runs.access(tx, SYSTEM), locked, sending);
    });
  }

  /** Nobody else has this answer, so it is not given up at the first fault of the database. */
  private async keep(read: StoredRun, answer: Answer, { id, stopping }: RunningJob): Promise<unknown> {
    for (let seconds = 0; ; seconds++) {
      try {
        const job = { queue: 'effects', id };
        return (await deliverResult(this.database, this.runs, read.id, answer, { job, read })) && 'settled';
      } catch (error) {
        const isAway = error instanceof SignoffError && error.code === 'unavailable';
        if (!isAway || stopping.aborted || seconds >= KEEP_ANSWER_SECONDS) throw error;
        await sleep(this.clock, 1000);
      }
    }
  }

  private async endRead(
    read: StoredRun,
    job: CallJob,
    { id }: RunningJob,
    outcome: CallOutcome,
  ): Promise<unknown> {
    const { ticket, attempt } = job;
    if (outcome.type === 'failure' && attempt < job.retry && !outcome.isFinal) {
      const data = { ...job, attempt: attempt + 1 };
      return this.queue.send(this.database, 'effects', [
        { at: retryAt(attempt, outcome.retryAfter, this.clock.now()), data },
      ]);
    }
    const answer =
      outcome.type === 'failure'
        ? { ...outcome, ticket, wasRead: job.type === 'call' }
        : { ...outcome, ticket };
    return (
      (await deliverResult(this.database, this.runs, read.id, answer, {
        job: { queue: 'effects', id },
        read,
      })) && 'settled'
    );
  }
}
