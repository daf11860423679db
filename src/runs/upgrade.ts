import { SYSTEM } from '../access/principal.js';
import type { Database, Sql } from '../db/database.js';
import { STATE_FORMAT } from '../engine/model/state.js';
import type { Runs } from './runs.js';
import { wholeState } from './store/archives.js';
import { pastOf } from './store/audit-rows.js';
import { findRunAsStored } from './store/run-rows.js';

const AT_ONCE = 200;

const UNFINISHED = 'r.ended_at is null';
/** A child that has ended may have written for a parent that goes on. */
const BELOW_UNFINISHED =
  'exists (select from signoff.runs root where root.id = r.root_id and root.ended_at is null)';

/** Any other run has ended with nothing refused or cut short, and reads the same in every format. */
const MAY_BE_REFUSED = `r.summary->>'approvalStatus' = 'refused' or r.status in ('success', 'failed') and (
  exists (select from signoff.tasks t where t.run_id = r.id and t.state = 'cancelled')
  or exists (select from signoff.audit a where a.run_id = r.run_id and a.type = 'task.refused')
  or exists (select from signoff.runs c where c.parent_id = r.id and c.status <> 'success'))`;

/** Brings the runs that an earlier release stored to today's format. Replicas may do it at the same time. */
export async function upgradeRuns(database: Database, runs: Runs): Promise<void> {
  await upgradeWhere(database, runs, UNFINISHED);
  // Finding these reads every run, so it is done once.
  const format = [String(STATE_FORMAT)];
  if (
    (await database.query(`select from signoff.facts where name = 'states' and value = $1`, format)).length >
    0
  )
    return;
  await upgradeWhere(database, runs, `${BELOW_UNFINISHED} or ${MAY_BE_REFUSED}`);
  await database.query(
    `insert into signoff.facts values ('states', $1) on conflict (name) do update set value = $1`,
    format,
  );
}

async function upgradeWhere(database: Database, runs: Runs, condition: string): Promise<void> {
  const text = `select r.id from signoff.runs r where r.format = 1 and r.id > $1 and (${condition}) order by r.id limit ${AT_ONCE}`;
  for (let after: number | undefined = 0; after !== undefined; ) {
    const batch: { id: number }[] = await database.query(text, [after]);
    for (const { id } of batch) await database.transaction((tx) => upgradeRun(tx, runs, id));
    after = batch.at(-1)?.id;
  }
}

async function upgradeRun(tx: Sql, runs: Runs, id: number): Promise<void> {
  const run = await findRunAsStored(tx, id);
  if (!run || run.state.format === STATE_FORMAT) return;
  const state = await wholeState(tx, run);
  await tx.query('delete from signoff.run_archives where run_id = $1', [id]);
  await runs.upgrade(await runs.access(tx, SYSTEM), { ...run, state }, await pastOf(tx, run));
}
