import type { components } from '../../generated/api.js';
import type { Sql } from '../db/database.js';
import { cursorKey, type Paging } from '../db/page.js';
import type { Action, Event, OpenTask } from '../engine/events.js';
import { HOLDS_TASK, type Viewer } from './viewer.js';

export type TaskView = components['schemas']['Task'];

export interface TaskRow {
  id: number;
  processInstanceId: number;
  processCode: string;
  appInstanceId: string;
  startedBy: string;
  state: TaskView['state'];
  task: OpenTask;
  actedBy: string | null;
  createdAt: Date;
  closedAt: Date | null;
}

const SELECT = `select t.id, t.run_id as "processInstanceId", r.process_code as "processCode",
  r.app_instance_id as "appInstanceId", r.started_by as "startedBy", t.state, t.task, t.acted_by as "actedBy",
  t.created_at as "createdAt", t.closed_at as "closedAt"
  from signoff.tasks t join signoff.runs r on r.id = t.run_id`;

export async function findTaskRow(sql: Sql, id: number): Promise<TaskRow | undefined> {
  return (await sql.query<TaskRow>(`${SELECT} where t.id = $1`, [id]))[0];
}

export function openTaskRows(sql: Sql, runIds: number[]): Promise<TaskRow[]> {
  return sql.query(`${SELECT} where t.run_id = any($1) and t.state = 'open' order by t.id`, [runIds]);
}

export function todoRows(sql: Sql, holder: Viewer, paging: Paging): Promise<TaskRow[]> {
  const text = `${SELECT} where ${HOLDS_TASK} and ($4::bigint is null or t.id > $4) order by t.id limit $5`;
  return sql.query(text, [...holder, cursorKey(paging, 'number'), paging.limit + 1]);
}

export function doneRows(
  sql: Sql,
  userId: string,
  filter: Paging & { appInstanceId?: string },
): Promise<TaskRow[]> {
  return sql.query(
    `${SELECT} where t.acted_by = $1 and t.state in ('completed', 'sent_back', 'rejected')
       and ($2::text is null or r.app_instance_id = $2) and ($3::bigint is null or t.id < $3)
     order by t.id desc limit $4`,
    [userId, filter.appInstanceId || null, cursorKey(filter, 'number'), filter.limit + 1],
  );
}

const STATES: Record<Action, TaskView['state']> = {
  agreed: 'completed',
  refused: 'completed',
  withdrawn: 'withdrawn',
  sent_back: 'sent_back',
  rejected: 'rejected',
  delegated: 'delegated',
  reassigned: 'reassigned',
  signer_added: 'open',
};

/** Makes the task rows follow a step's events. Returns the id of each task that they name, by its number. */
export async function saveTasks(tx: Sql, runId: number, events: Event[]): Promise<Map<number, number>> {
  const changes = events.flatMap((event): { number: number; state: string; actor?: string }[] => {
    if (event.type === 'task.cancelled') return [{ number: event.task, state: 'cancelled' }];
    if (event.type !== 'task.acted') return [];
    const state = STATES[event.action];
    return [{ number: event.task, state, actor: state === 'open' ? undefined : event.userId }];
  });
  const tasksOf = (type: 'task.created' | 'task.updated'): OpenTask[] =>
    events.flatMap((event) => (event.type === type ? [event.task] : []));
  const [created, updated] = [tasksOf('task.created'), tasksOf('task.updated')];
  if (changes.length + created.length + updated.length === 0) return new Map();

  // The three parts touch different rows, but for a task that stays open when it adds a signer.
  const rows = await tx.query<{ number: number; id: number }>(
    `with changes as (select * from json_to_recordset($2) as c (number integer, state text, actor text)),
     closed as (
       update signoff.tasks t set state = c.state, acted_by = c.actor, closed_at = now() from changes c
       where t.run_id = $1 and t.number = c.number and c.state <> 'open'
     ), updated as (
       update signoff.tasks t set task = u, barred = array(select json_array_elements_text(u->'barred'))
       from json_array_elements($4) as u where t.run_id = $1 and t.number = (u->>'number')::integer
     ), created as (
       insert into signoff.tasks (run_id, number, users, roles, barred, task)
       select $1, f.number, f.users, f.roles, f.barred, task
       from json_array_elements($3) as task,
         json_to_record(task) as f (number integer, users text[], roles text[], barred text[])
       order by f.number returning number, id
     )
     select number, id from created
     union all select t.number, t.id from signoff.tasks t join changes c on t.run_id = $1 and t.number = c.number`,
    [runId, JSON.stringify(changes), JSON.stringify(created), JSON.stringify(updated)],
  );
  return new Map(rows.map(({ number, id }) => [number, id]));
}
