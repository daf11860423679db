import { EventEmitter } from 'node:events';

/** When this many calls are waiting, further ones stay in the job queue, where they take no memory. */
const MAX_WAITING = 100;

export type Release = () => void;

interface Usage {
  running: number;
  waiting: Set<() => void>;
}

/**
 * Limits each connection to `maxConcurrent` calls on this replica. Emits `room` when a long wait list has shortened.
 */
export class ConcurrencyLimiter extends EventEmitter<{ room: [] }> {
  private readonly usage = new Map<string, Usage>();

  constructor(private readonly limitOf: (connection: string) => number) {
    super();
  }

  /** Takes a slot if one is free now, and otherwise returns undefined. */
  tryTake(connection: string): Release | undefined {
    const usage = this.usageOf(connection);
    return usage.waiting.size === 0 && usage.running < this.limitOf(connection)
      ? this.occupy(connection)
      : undefined;
  }

  /** Waits for a slot. Returns undefined if `signal` aborts first. */
  take(connection: string, signal: AbortSignal): Promise<Release | undefined> {
    const release = signal.aborted ? undefined : this.tryTake(connection);
    if (release || signal.aborted) return Promise.resolve(release);
    const { waiting } = this.usageOf(connection);
    return new Promise((resolve) => {
      const giveUp = (): void => {
        waiting.delete(admit);
        resolve(undefined);
      };
      const admit = (): void => {
        signal.removeEventListener('abort', giveUp);
        resolve(this.occupy(connection));
      };
      waiting.add(admit);
      signal.addEventListener('abort', giveUp, { once: true });
    });
  }

  /** The connections whose wait list is full. */
  congested(): string[] {
    return [...this.usage]
      .filter(([, { waiting }]) => waiting.size >= MAX_WAITING)
      .map(([connection]) => connection);
  }

  private occupy(connection: string): Release {
    const usage = this.usageOf(connection);
    usage.running++;
    return () => {
      usage.running--;
      for (const admit of usage.waiting) {
        if (usage.running >= this.limitOf(connection)) break;
        usage.waiting.delete(admit);
        admit();
        if (usage.waiting.size === MAX_WAITING / 2) this.emit('room');
      }
    };
  }

  private usageOf(connection: string): Usage {
    const usage = this.usage.get(connection) ?? { running: 0, waiting: new Set() };
    this.usage.set(connection, usage);
    return usage;
  }
}
