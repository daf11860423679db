import { setMaxListeners } from 'node:events';
import type { PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { messageOf } from '../../base/errors.js';
import { waitAtMost } from '../../base/waiting.js';
import type { JobId } from './job-rows.js';

const HEARTBEAT_MS = 3000;
const LAST_JOBS_MS = 5000;

/** A job that a pump has begun. */
export interface RunningJob extends JobId {
  /** The server is stopping. */
  stopping: AbortSignal;
  /** Gives its place in the pump to another job. Something else must then bound how many run. */
  stopCounting(): void;
}

/** It gives `settled` if it has ended the job itself, or has put it back. */
export type Perform<Data> = (data: Data, job: RunningJob) => Promise<unknown>;

/**
 * Works one queue whenever it is woken, with up to `most` jobs at a time.
 * pg-boss's own worker finishes a whole batch before it
 * fetches another, so one slow call would hold up every run behind it.
 */
export class JobPump<Data extends object> {
  private readonly active = new Map<string, Promise<void>>();
  private readonly counted = new Set<string>();
  private readonly stopping = new AbortController();
  private readonly running: Promise<void>;
  private readonly heartbeat = setInterval(() => this.touch(), HEARTBEAT_MS).unref();
  private resume: () => void = () => {};
  /** The last fetch took all that there was room for. */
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

  room(): number {
    return this.stopping.signal.aborted ? 0 : this.concurrency - this.counted.size;
  }

  begin(id: string, data: Data): void {
    // pg-boss gives a job out again if it has missed the heartbeats of a worker that is still at it.
    if (this.active.has(id)) return;
    this.counted.add(id);
    this.active.set(id, this.attempt(id, data));
  }

  /** A job that does not finish in time is given back, for another replica or the next start. */
  async stop(): Promise<void> {
    this.stopping.abort();
    this.wake();
    await this.running;
    await waitAtMost(LAST_JOBS_MS, this.idle());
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
      const batchSize = Math.max(0, this.room());
      const options = { batchSize, ignoreGroups: this.ignoredGroups() };
      const jobs = batchSize > 0 ? await this.boss.fetch<Data>(this.name, options).catch(this.warn) : [];
      this.mayHaveMore = batchSize === (jobs?.length ?? 0);
      for (const { id, data } of jobs ?? []) this.begin(id, data);
      if (!this.mayHaveMore || this.room() <= 0) await woken;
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
      if (outcome !== 'settled') await this.boss.complete(this.name, id);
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
