import { SYSTEM } from '../../access/principal.js';
import type { Database, Sql } from '../../db/database.js';
import { PENDING_JOBS } from '../../db/jobs/job-rows.js';
import type { Runs } from '../runs.js';
import { findRun } from '../store/run-rows.js';
import { UNRESTRICTED } from '../store/visibility.js';

/** A run with no task, incident or place in the queue, which waits for more than messages, and has no job or child. */
const STRANDED = `select r.id from signoff.runs r
  where r.status = 'running'
    and exists (select from json_array_elements(r.summary->'waitingFor') as w where w->>'type' <> 'message')
    and not exists (select from signoff.runs c where c.parent_id = r.id and c.ended_at is null)
    and not exists (select from ${PENDING_JOBS} j where j.data->>'run' = r.id::text)`;

/**
 * A job is written with the state that waits for it, so only a hand in the database strands a run, as by
 * restoring one schema without the other. Returns the runs that were repaired or made an incident.
 */
export async function recoverLostJobs(database: Database, runs: Runs): Promise<string[]> {
  const recover = async (tx: Sql, id: number): Promise<string[]> => {
    const run = await findRun(tx, UNRESTRICTED, id, 'for update of r');
    if (!run || (await tx.query(`${STRANDED} and r.id = $1`, [id])).length === 0) return [];
    await runs.apply(await runs.access(tx, SYSTEM), run, { type: 'recover' });
    return [run.runId];
  };
  const recovered: string[] = [];
  for (const { id } of await database.query<{ id: number }>(STRANDED))
    recovered.push(...(await database.transaction((tx) => recover(tx, id))));
  return recovered;
}
