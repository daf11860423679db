import { SignoffError } from '../../base/errors.js';
import type { Sql } from '../../db/database.js';
import type { Cte } from '../../db/statements.js';
import { type Archive, NeedsArchives, withArchives } from '../../engine/history/archives.js';
import { withCurrentNames } from '../../engine/history/stored-names.js';
import type { State } from '../../engine/model/state.js';
import type { StoredRun } from './run-rows.js';
import { SAVED } from './save-run.js';

/** The state is read again with its archives, so that the two agree. It may be newer than `run`. */
export async function wholeState(sql: Sql, run: StoredRun): Promise<State> {
  if (!run.state.archivedUpTo) return run.state;
  const [found] = await sql.query<{ state: State; archives: Archive[] | null }>(
    `select state, (select json_agg(archive order by revision) from signoff.run_archives where run_id = r.id) as archives
     from signoff.runs r where id = $1`,
    [run.id],
  );
  if (!found) throw new SignoffError('not_found', `The run ${run.runId} has ended, and has been deleted.`);
  return withArchives(withCurrentNames(found.state), (found.archives ?? []).map(withCurrentNames));
}

/** Gives the engine a run's state, and its archives too if it asks for them. */
export async function onState<Result>(
  sql: Sql,
  run: StoredRun,
  work: (state: State) => Result,
): Promise<Result> {
  try {
    return work(run.state);
  } catch (error) {
    if (!(error instanceof NeedsArchives)) throw error;
    return work(await wholeState(sql, run));
  }
}

/** A step that has read the archives may have changed anything in them, so it replaces them all. */
export function archiveParts(before: State, stepped: State, archived: Archive | undefined): Cte[] {
  const dropping = `delete from signoff.run_archives where run_id = (select id from ${SAVED})`;
  const adding = `insert into signoff.run_archives select id, revision, $1::json from ${SAVED}`;
  return [
    ...(before.archivedUpTo && !stepped.archivedUpTo
      ? [{ name: 'unarchived', text: dropping, values: [] }]
      : []),
    ...(archived ? [{ name: 'archived', text: adding, values: [JSON.stringify(archived)] }] : []),
  ];
}
