import { randomBytes } from 'node:crypto';
import type { components } from '../../generated/api.js';
import type { Permission } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import type { Sql } from '../db/database.js';
import { cursorKey, type Paging } from '../db/page.js';
import { STATE_FORMAT, type State } from '../engine/state.js';
import type { ProcessVersion } from '../processes/store.js';
import { SEES_RUN, type Viewer } from './viewer.js';

export type RunView = components['schemas']['Run'];

/** What a list shows of a run's state, so that listing reads no state. */
export type Summary = Pick<
  RunView,
  'endActivityId' | 'endActivityName' | 'approvalStatus' | 'errorCode' | 'waitingFor' | 'incidents'
>;

export interface RunRow {
  id: number;
  runId: string;
  versionId: number;
  processCode: string;
  version: number;
  appInstanceId: string;
  startedBy: string;
  /** The key that started the run, and what its steps may do. */
  keyId: string;
  permissions: Permission[];
  parentId: number | null;
  parentTicket: number | null;
  status: RunView['status'];
  summary: Summary;
  revision: number;
  startedAt: Date;
  endedAt: Date | null;
}

export interface StoredRun extends RunRow {
  state: State;
}

const COLUMNS = `r.id, r.run_id as "runId", r.version_id as "versionId", r.process_code as "processCode", r.version,
  r.app_instance_id as "appInstanceId", r.started_by as "startedBy", r.key_id as "keyId", r.permissions,
  r.parent_id as "parentId", r.parent_ticket as "parentTicket", r.status, r.summary, r.revision,
  r.started_at as "startedAt", r.ended_at as "endedAt"`;

/** Commands on one run queue on its row lock, so each sees the one before it and none has to step twice. */
export type Lock = '' | 'for update of r';

export async function findRun(
  sql: Sql,
  viewer: Viewer,
  id: number,
  lock: Lock = '',
): Promise<StoredRun | undefined> {
  const [run] = await sql.query<StoredRun>(
    `select ${COLUMNS}, r.state from signoff.runs r where r.id = $4 and ${SEES_RUN} ${lock}`,
    [...viewer, id],
  );
  if (run && run.state.format !== STATE_FORMAT)
    throw new Error(`Run ${id} has a state of format ${run.state.format}.`);
  return run;
}

export function childrenOf(sql: Sql, parentId: number): Promise<StoredRun[]> {
  return sql.query(`select ${COLUMNS}, r.state from signoff.runs r where r.parent_id = $1`, [parentId]);
}

export async function childId(sql: Sql, parentId: number, ticket: number): Promise<number | undefined> {
  const text = 'select id from signoff.runs where parent_id = $1 and parent_ticket = $2';
  return (await sql.query<{ id: number }>(text, [parentId, ticket]))[0]?.id;
}

export interface RunFilter extends Paging {
  status?: string;
  processCode?: string;
  startedBy?: string;
  appInstanceId?: string;
}

export function listRunRows(sql: Sql, viewer: Viewer, filter: RunFilter): Promise<RunRow[]> {
  const { status, processCode, startedBy, appInstanceId, limit } = filter;
  return sql.query(
    `select ${COLUMNS} from signoff.runs r
     where ${SEES_RUN} and ($4::text is null or r.status = $4) and ($5::text is null or r.process_code = $5)
       and ($6::text is null or r.started_by = $6) and ($7::text is null or r.app_instance_id = $7)
       and ($8::bigint is null or r.id < $8)
     order by r.id desc limit $9`,
    [
      ...viewer,
      status,
      processCode || null,
      startedBy || null,
      appInstanceId,
      cursorKey(filter, 'number'),
      limit + 1,
    ],
  );
}

export type NewRun = Pick<
  RunRow,
  'appInstanceId' | 'startedBy' | 'keyId' | 'permissions' | 'parentId' | 'parentTicket'
>;

/** Claims a row, with no state yet. A unique index lets one of any number of simultaneous starts through. */
export async function insertRun(tx: Sql, process: ProcessVersion, run: NewRun): Promise<RunRow> {
  const { appInstanceId, startedBy, keyId, permissions, parentId, parentTicket } = run;
  const runId = `${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(8).toString('hex')}`;
  const [inserted] = await tx.query<RunRow>(
    `insert into signoff.runs as r (run_id, version_id, process_code, version, app_instance_id, started_by, key_id,
       permissions, parent_id, parent_ticket)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
     on conflict (process_code, app_instance_id) where ended_at is null and parent_id is null do nothing
     returning ${COLUMNS}`,
    [
      runId,
      process.id,
      process.processCode,
      process.version,
      appInstanceId,
      startedBy,
      keyId,
      permissions,
      parentId,
      parentTicket,
    ],
  );
  if (inserted) return inserted;
  const [first] = await tx.query<{ processInstanceId: number; runId: string }>(
    `select id as "processInstanceId", run_id as "runId" from signoff.runs
     where process_code = $1 and app_instance_id = $2 and ended_at is null and parent_id is null`,
    [process.processCode, appInstanceId],
  );
  // The run in the way has ended since.
  if (!first) return insertRun(tx, process, run);
  const message =
    `${quote(process.processCode)} is already running for ${quote(appInstanceId)}, as processInstanceId ` +
    `${first.processInstanceId}. Go on with that run, or use another appInstanceId.`;
  throw new SignoffError('already_running', message, first);
}

export async function updateRun(
  tx: Sql,
  run: RunRow,
  next: Pick<StoredRun, 'state' | 'status' | 'summary'>,
): Promise<StoredRun> {
  const [saved] = await tx.query<Pick<RunRow, 'revision' | 'endedAt'>>(
    `update signoff.runs set state = $3, status = $4, summary = $5, revision = revision + 1,
       ended_at = case when $6 then coalesce(ended_at, clock_timestamp()) end
     where id = $1 and revision = $2 returning revision, ended_at as "endedAt"`,
    [
      run.id,
      run.revision,
      JSON.stringify(next.state),
      next.status,
      JSON.stringify(next.summary),
      !!next.state.outcome,
    ],
  );
  if (!saved) throw new Error(`Run ${run.id} was changed without its lock.`);
  return { ...run, ...next, ...saved };
}

/** The audit log outlives the runs. A child stays while its parent does, which would otherwise start it again. */
export async function deleteEndedRuns(sql: Sql, days: number): Promise<void> {
  await sql.query(
    `delete from signoff.runs r where ended_at < now() - $1 * interval '1 day'
     and not exists (select from signoff.runs parent where parent.id = r.parent_id and parent.ended_at is null)`,
    [days],
  );
}
