import { type Sql, StaleRead } from '../../db/database.js';
import { type Cte, combineCtes } from '../../db/statements.js';
import { isQueued, isWorking, STATE_FORMAT } from '../../engine/model/state.js';
import type { StoredRun } from './run-rows.js';

/** Every other part of the statement reads the part of this name, and so does nothing if it has found no row. */
export const SAVED = 'run';

const RETURNED = 'returning id, revision, started_at, ended_at';

interface Saved {
  revision: number;
  started_at: string;
  ended_at: string | null;
}

/**
 * Writes a run, and all that follows from its step, in one statement. Throws `Stale`, with nothing written, if
 * the run has changed since it was read, or a new one has met an unfinished run of its `appInstanceId`.
 */
export async function saveRun<Returned>(
  sql: Sql,
  run: StoredRun,
  following: Cte[],
): Promise<{ run: StoredRun; returned: Returned }> {
  const first = { name: SAVED, isReturned: true, ...(run.revision === 0 ? inserting(run) : updating(run)) };
  const [returned] = await sql.query<Returned & { [SAVED]: Saved[] | null }>(
    ...combineCtes([first, ...following]),
  );
  const [saved] = returned?.[SAVED] ?? [];
  if (!returned || !saved) throw new StaleRead();
  const { revision, started_at, ended_at } = saved;
  const endedAt = ended_at ? new Date(ended_at) : null;
  return { run: { ...run, revision, startedAt: new Date(started_at), endedAt }, returned };
}

function changing({ id, state, status, summary, entrypointId }: StoredRun): unknown[] {
  const working = !!entrypointId && isWorking(state);
  return [
    id,
    JSON.stringify(state),
    status,
    JSON.stringify(summary),
    !!state.outcome,
    working,
    isQueued(state),
  ];
}

function updating(run: StoredRun): Pick<Cte, 'text' | 'values'> {
  return {
    text: `update signoff.runs set state = $2, status = $3, summary = $4, revision = revision + 1,
        format = ${STATE_FORMAT}, ended_at = case when $5 then coalesce(ended_at, signoff.clock_timestamp()) end,
        working = $6, queued_at = case when $7 then coalesce(queued_at, signoff.clock_timestamp()) end
      where id = $1 and revision = $8 ${RETURNED}`,
    values: [...changing(run), run.revision],
  };
}

/**
 * A unique index lets one of any number of simultaneous starts through. A run that has ended at once is not in
 * that index, so the statement looks for the unfinished one too.
 */
function inserting(run: StoredRun): Pick<Cte, 'text' | 'values'> {
  return {
    text: `insert into signoff.runs (id, state, status, summary, ended_at, working, queued_at, revision, format,
        process_code, app_instance_id, parent_id, parent_ticket, root_id, run_id, graph_id, version,
        project_id, project_version_id, entrypoint_id, started_by, key_id, permissions, source)
      overriding system value
      select $1, $2, $3, $4, case when $5 then signoff.clock_timestamp() end, $6, case when $7 then signoff.clock_timestamp() end, 1,
        ${STATE_FORMAT}, $8, $9, $10::bigint, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22
      where $10::bigint is not null or not exists (
        select from signoff.runs
        where process_code = $8 and app_instance_id = $9 and ended_at is null and parent_id is null)
      on conflict (process_code, app_instance_id) where ended_at is null and parent_id is null do nothing
      ${RETURNED}`,
    values: [
      ...changing(run),
      ...[run.processCode, run.appInstanceId, run.parentId, run.parentTicket, run.rootId],
      ...[run.runId, run.graphId, run.version, run.projectId, run.projectVersionId, run.entrypointId],
      ...[run.startedBy, run.keyId, run.permissions, run.source],
    ],
  };
}
