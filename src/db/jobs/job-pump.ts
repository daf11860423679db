import { setMaxListeners } from 'node:events';
import type { PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { waitAtMost } from '../../base/waiting.js';
import type { JobId } from './job-rows.js';

const HEARTBEAT_MS = 3000;
const STOP_GRACE_MS = 5000;

/** A job that a pump has begun. */
export interface RunningJob extends JobId {
  /** The server is stopping. */
  stopping: AbortSignal;
  /** Stops counting the job against the pump's concurrency. Something else must then limit how many run. */
  stopCounting(): void;
}

/**
 * Does a job. Returns `'acknowledged'` if it has already deleted or requeued the job's row, as saving a run with
 * `finishedJob` does. After any other result, the pump marks the job as completed.
 */
export type Perform<Data> = (data: Data, job: RunningJob) => Promise<unknown>;

/**
 * Fetches and runs the jobs of one queue whenever it is woken, up to `concurrency` at a time. pg-boss's own worker
 * finishes a whole batch before it fetches another, so one slow call would hold up every run behind it.
 */
export class JobPump<Data extends object> {
  private readonly active = new Map<string, Promise<void>>();
  private readonly counted = new Set<string>();
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;
  private readonly heartbeat = setInterval(() => this.touch(), HEARTBEAT_MS).unref();
  private resume: () => void = () => {};
  /** The last fetch returned a full batch. */
  private mayHaveMore = false;

  constructor(
    private readonly boss: PgBoss,
    private readonly name: string,
    private readonly concurrency: number,
    private readonly perform: Perform<Data>,
    private readonly logger: Logger,
    private readonly ignoredGroups: () => string[],
  ) {
    setMaxListeners(0, this.stopping.signal);
    this.running = this.run();
  }

  wake(): void {
    this.resume();
  }

  capacity(): number {
    return this.stopping.signal.aborted ? 0 : this.concurrency - this.counted.size;
  }

  begin(id: string, data: Data): void {
    // pg-boss delivers a job again if it has missed heartbeats, although it may still be running here.
    if (this.active.has(id)) return;
    this.counted.add(id);
    this.active.set(id, this.attempt(id, data));
  }

  /** A job that does not finish in time is given back, for another replica or the next start. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.wake();
    await this.running;
    await waitAtMost(STOP_GRACE_MS, this.idle());
    clearInterval(this.heartbeat);
    if (this.active.size > 0) await this.boss.fail(this.name, [...this.active.keys()]).catch(this.warn);
  }

  private async idle(): Promise<void> {
    while (this.active.size > 0) await Promise.all(this.active.values());
  }

  private touch(): void {
    if (this.active.size > 0) this.boss.touch(this.name, [...this.active.keys()]).catch(this.warn);
  }

  private async run(): Promise<void> {
    while (!this.stopping.signal.aborted) {
      const woken = new Promise<void>((resolve) => {
        this.resume = resolve;
      });
      const batchSize = Math.max(0, this.capacity());
      const options = { batchSize, ignoreGroups: this.ignoredGroups() };
      const jobs = batchSize > 0 ? await this.boss.fetch<Data>(this.name, options).catch(this.warn) : [];
      this.mayHaveMore = batchSize === (jobs?.length ?? 0);
      for (const { id, data } of jobs ?? []) this.begin(id, data);
      if (!this.mayHaveMore || this.capacity() <= 0) await woken;
    }
  }

  private async attempt(id: string, data: Data): Promise<void> {
    const stopCounting = (): void => {
      if (this.counted.delete(id) && this.mayHaveMore) this.wake();
    };
    try {
      const outcome = await this.perform(data, {
        queue: this.name,
        id,
        stopping: this.stopping.signal,
        stopCounting,
      });
      if (outcome !== 'acknowledged') await this.boss.complete(this.name, id);
    } catch (error) {
      this.logger.warn({ queue: this.name, job: id, cause: messageOf(error) }, 'a job failed');
      await this.boss.fail(this.name, id).catch(this.warn);
    } finally {
      this.active.delete(id);
      stopCounting();
    }
  }

  private readonly warn = (error: unknown): undefined => {
    this.logger.warn({ cause: messageOf(error) }, 'the job queue failed, and will try again');
  };
}
