import { SYSTEM } from '../access/principal.js';
import type { Database, Sql } from '../db/database.js';
import { archive } from '../engine/history/archives.js';
import { upgradeState } from '../engine/history/upgrade.js';
import type { Event } from '../engine/model/events.js';
import { Machine } from '../engine/model/machine.js';
import { STATE_FORMAT, statusOf } from '../engine/model/state.js';
import { topologyOf } from '../engine/nodes/index.js';
import { openTasks } from '../engine/rules/people/open-tasks.js';
import { loadOnDemand } from '../projects/callees.js';
import type { Runs } from './runs.js';
import { pastOf } from './store/audit-rows.js';
import { findRunAsStored, wholeState } from './store/run-rows.js';
import { saveRun } from './store/save-run.js';
import { taskChangesOf } from './store/task-rows.js';
import { summaryOf } from './views/run-views.js';

const BATCH_SIZE = 200;

const UNFINISHED = 'r.ended_at is null';
/** A child run that has ended may have made writes that its unfinished parent must know of. */
const BELOW_UNFINISHED =
  'exists (select from signoff.runs root where root.id = r.root_id and root.ended_at is null)';

/**
 * Ended runs whose result may be different in the current format. Any other ended run reads the same in every format.
 */
const MAY_BE_REFUSED = `r.summary->>'approvalStatus' = 'refused' or r.status in ('success', 'failed') and (
  exists (select from signoff.tasks t where t.run_id = r.id and t.state = 'cancelled')
  or exists (select from signoff.audit a where a.run_id = r.run_id and a.type = 'task.refused')
  or exists (select from signoff.runs c where c.parent_id = r.id and c.status <> 'success'))`;

/** Converts the runs that an earlier release stored to the current format. Several replicas may do so at once. */
export async function upgradeRuns(database: Database, runs: Runs): Promise<void> {
  await upgradeWhere(database, runs, UNFINISHED);
  // Finding the ended runs scans the whole table, so it is done only once for each format.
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
  const text = `select r.id from signoff.runs r where r.format = 1 and r.id > $1 and (${condition}) order by r.id limit ${BATCH_SIZE}`;
  for (let after: number | undefined = 0; after !== undefined; ) {
    const batch: { id: number }[] = await database.query(text, [after]);
    for (const { id } of batch) await database.transaction((tx) => upgradeRun(tx, runs, id));
    after = batch.at(-1)?.id;
  }
}

/** An upgrade is no event in the run's life, so it is not audited, and calls no hook. */
async function upgradeRun(tx: Sql, runs: Runs, id: number): Promise<void> {
  const stored = await findRunAsStored(tx, id);
  if (!stored || stored.state.format === STATE_FORMAT) return;
  const run = { ...stored, state: await wholeState(tx, stored) };
  await tx.query('delete from signoff.run_archives where run_id = $1', [id]);
  const graph = await runs.graphs.of(tx, run.graphId);
  const context = runs.context(await runs.access(tx, SYSTEM), run);
  const past = await pastOf(tx, run);
  const { state: whole, writes } = await loadOnDemand(() => upgradeState(graph, run.state, context, past));
  const { state, archived } = archive(whole);
  const tasks = [...openTasks(new Machine(topologyOf(graph), whole, context)).values()];
  const events = tasks.map((task): Event => ({ type: 'task.updated', task }));
  const saved = await saveRun(tx, {
    run: { ...run, state, status: statusOf(state), summary: summaryOf(graph, state) },
    principal: SYSTEM,
    archive: archived,
    tasks: taskChangesOf({ events, tasks: [] }),
    writes,
  });
  if (tasks.length > 0) await runs.applyAsSystem(tx, saved.run, { type: 'restaff' });
}
