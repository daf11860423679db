import type { PgBoss } from 'pg-boss';
import type { Logger } from 'pino';
import { messageOf } from '../base/errors.js';
import { within } from '../base/waiting.js';

const HEARTBEAT_MS = 3000;
const LAST_JOBS_MS = 5000;

/** It gives `settled` if it has ended the job itself. */
export type Perform<Data> = (data: Data, id: string) => Promise<unknown>;

/**
 * Works one queue whenever it is woken, with up to `most` jobs at a time.
 * pg-boss's own worker finishes a whole batch before it
 * fetches another, so one slow call would hold up every run behind it.
 */
export class Pump<Data extends object> {
  private readonly active = new Map<string, Promise<void>>();
  private readonly running: Promise<void>;
  private readonly heartbeat = setInterval(() => this.touch(), HEARTBEAT_MS).unref();
  private resume: () => void = () => {};
  private isStopped = false;

  constructor(
    private readonly boss: PgBoss,
    private readonly name: string,
    private readonly most: number,
    private readonly perform: Perform<Data>,
    private readonly logger: Logger,
  ) {
    this.running = this.run();
  }

  wake(): void {
    this.resume();
  }

  room(): number {
    return this.isStopped ? 0 : this.most - this.active.size;
  }

  begin(id: string, data: Data): void {
    this.active.set(id, this.attempt(id, data));
  }

  /** A job that does not finish in time is given back, for another replica or the next start. */
  async stop(): Promise<void> {
    this.isStopped = true;
    this.wake();
    await this.running;
    await within(LAST_JOBS_MS, this.idle());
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
    while (!this.isStopped) {
      const woken = new Promise<void>((resolve) => {
        this.resume = resolve;
      });
      const batchSize = Math.max(0, this.room());
      const jobs =
        batchSize > 0 ? await this.boss.fetch<Data>(this.name, { batchSize }).catch(this.warn) : [];
      for (const { id, data } of jobs ?? []) this.begin(id, data);
      // With every place taken there may be more, and the first job to finish makes room.
      const isFull = batchSize === (jobs?.length ?? 0);
      await (isFull ? Promise.race([woken, ...this.active.values()]) : woken);
    }
  }

  private async attempt(id: string, data: Data): Promise<void> {
    try {
      if ((await this.perform(data, id)) !== 'settled') await this.boss.complete(this.name, id);
    } catch (error) {
      this.logger.warn({ queue: this.name, job: id, cause: messageOf(error) }, 'a job failed');
      await this.boss.fail(this.name, id).catch(this.warn);
    } finally {
      this.active.delete(id);
    }
  }

  private readonly warn = (error: unknown): undefined => {
    this.logger.warn({ cause: messageOf(error) }, 'the job queue failed, and will try again');
  };
}
