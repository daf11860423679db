import type { Sql } from '../db/database.js';
import { markAllBegun } from '../db/jobs/job-rows.js';

/**
 * A run that was unfinished in the backup may have gone on since, so each of its writes is first an unknown outcome. The
 * hooks that were waiting may have been called too. Returns how many runs that concerns.
 */
export async function holdWrites(tx: Sql): Promise<number> {
  await markAllBegun(tx, 'hooks');
  const text =
    'update signoff.runs set restored_at = $1 where ended_at is null and parent_id is null returning 1';
  return (await tx.query(text, [Date.now()])).length;
}
