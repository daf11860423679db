import { vi } from 'vitest';
import { JOB_SCHEMA } from '../../src/db/jobs/job-rows.js';

/**
 * Waits for `work`. Whenever a job of the queue is put off meanwhile, it moves the server's clock to the time at which
 * that job is due and no further, so a test can still check how long the backoff was.
 */
export async function skippingBackoffs({ clock, database }, queue, work) {
  let isSettled = false;
  const settle = () => {
    isSettled = true;
  };
  work.then(settle, settle);
  const skip = async () => {
    const [{ due }] = await database.query(
      `select min(start_after) as due from ${JOB_SCHEMA}.job where name = $1 and state < 'active'`,
      [queue],
    );
    if (!isSettled && due && due > clock.now()) await clock.advance(Math.max(0, due - clock.now()));
    return isSettled;
  };
  await vi.waitUntil(skip, { timeout: 120_000, interval: 20 });
  return work;
}
