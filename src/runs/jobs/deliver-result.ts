import { SYSTEM } from '../../access/principal.js';
import { type Database, optimistically, type Sql } from '../../db/database.js';
import type { JobId } from '../../db/jobs/job-rows.js';
import type { JobResult } from '../../engine/model/commands.js';
import { awaits } from '../../engine/model/state.js';
import type { Applied, Runs } from '../runs.js';
import { findRun, type Lock, type StoredRun } from '../store/run-rows.js';
import { UNRESTRICTED } from '../store/visibility.js';

export async function findAwaitingRun(
  sql: Sql,
  id: number,
  ticket: number,
  lock?: Lock,
): Promise<StoredRun | undefined> {
  const run = await findRun(sql, UNRESTRICTED, id, lock);
  return run && awaits(run.state, ticket) ? run : undefined;
}

interface Delivery {
  /** The job that ends with it. */
  job?: JobId;
  /** The run as it was a moment ago, which saves reading it again unless it has changed. */
  read?: StoredRun;
}

/** Undefined if the run no longer waits for the signal. The answer to a write is recorded all the same. */
export function deliverResult(
  database: Database,
  runs: Runs,
  id: number,
  signal: JobResult,
  { job, read }: Delivery = {},
): Promise<Applied | undefined> {
  return optimistically(database, async (sql) => {
    const run = (!sql.isTransaction && read) || (await findRun(sql, UNRESTRICTED, id, 'for update of r'));
    if (!run || !('writeId' in signal || awaits(run.state, signal.ticket))) return undefined;
    return runs.apply(await runs.access(sql, SYSTEM), run, signal, job);
  });
}
