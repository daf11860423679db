import type { ConcurrencyLimiter, Release } from '../../connections/concurrency-limiter.js';
import type { Sql } from '../../db/database.js';
import type { RunningJob } from '../../db/jobs/job-pump.js';
import type { QueueName } from '../../db/jobs/job-queue.js';
import { requeue } from '../../db/jobs/job-rows.js';

/** A job that waited longer would expire in the queue, and be given out a second time. */
const LONGEST_WAIT_MS = 60_000;

export interface Turn {
  release: Release;
  hasWaited: boolean;
}

/**
 * Waits for a slot of a job's connection, holding up no other job meanwhile. Undefined if the job has gone back to
 * its queue, since the line is long. One of our own operations has no connection, and keeps its place in the pump.
 */
export async function takeTurn(
  { sql, slots }: { sql: Sql; slots: ConcurrencyLimiter },
  connection: string,
  queue: QueueName,
  job: RunningJob,
  beforeWaiting?: () => Promise<unknown>,
): Promise<Turn | undefined> {
  if (!connection) return { release: () => {}, hasWaited: false };
  const free = slots.tryTake(connection);
  if (!free) await beforeWaiting?.();
  const isCongested = !free && slots.congested().includes(connection);
  const waiting = free || isCongested ? free : waitInLine(slots, connection, job.stopping);
  if (!isCongested) job.leavePlace();
  const release = await waiting;
  if (!release) await requeue(sql, { queue, id: job.id }, connection);
  return release && { release, hasWaited: !free };
}

async function waitInLine(
  slots: ConcurrencyLimiter,
  connection: string,
  stopping: AbortSignal,
): Promise<Release | undefined> {
  const patience = new AbortController();
  const giveUp = (): void => patience.abort();
  const timer = setTimeout(giveUp, stopping.aborted ? 0 : LONGEST_WAIT_MS);
  stopping.addEventListener('abort', giveUp);
  const release = await slots.take(connection, patience.signal);
  clearTimeout(timer);
  stopping.removeEventListener('abort', giveUp);
  return release;
}
