import type { ConcurrencyLimiter, Release } from '../../connections/concurrency-limiter.js';
import type { Sql } from '../../db/database.js';
import type { RunningJob } from '../../db/jobs/job-pump.js';
import { requeue } from '../../db/jobs/job-rows.js';

/** A job that waited longer could expire in the queue, and be delivered a second time. */
const LONGEST_WAIT_MS = 60_000;

/** The right to make one of a connection's `maxConcurrent` calls. */
export interface Slot {
  release: Release;
  hasWaited: boolean;
}

/**
 * Waits for a free slot of a connection. The job stops counting against the pump's limit, so that a slow connection
 * holds up no other. If too many jobs wait already, or the wait is too long, the job goes back to its queue, and this
 * returns undefined. Signoff's own operations have no connection, and only the pump limits them.
 */
export async function acquireSlot(
  sql: Sql,
  limiter: ConcurrencyLimiter,
  connection: string,
  job: RunningJob,
  beforeWaiting?: () => Promise<unknown>,
): Promise<Slot | undefined> {
  if (!connection) return { release: () => {}, hasWaited: false };
  const free = limiter.tryTake(connection);
  if (!free) await beforeWaiting?.();
  const isCongested = !free && limiter.congested().includes(connection);
  const waiting = free || isCongested ? free : waitForSlot(limiter, connection, job.stopping);
  if (!isCongested) job.stopCounting();
  const release = await waiting;
  if (!release) await requeue(sql, job, connection);
  return release && { release, hasWaited: !free };
}

async function waitForSlot(
  limiter: ConcurrencyLimiter,
  connection: string,
  stopping: AbortSignal,
): Promise<Release | undefined> {
  const waiting = new AbortController();
  const giveUp = (): void => waiting.abort();
  const timer = setTimeout(giveUp, stopping.aborted ? 0 : LONGEST_WAIT_MS);
  stopping.addEventListener('abort', giveUp);
  const release = await limiter.take(connection, waiting.signal);
  clearTimeout(timer);
  stopping.removeEventListener('abort', giveUp);
  return release;
}
