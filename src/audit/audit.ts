import type { Principal } from '../access/principal.js';
import type { Values } from '../base/values.js';
import type { Sql } from '../db/database.js';
import { type Cte, prepared } from '../db/statements.js';

export interface AuditEvent {
  type: string;
  runId?: string;
  taskId?: number;
  /** The task's number in its run, where its id is not known yet. */
  task?: number;
  /** Never a secret, and never the value of a variable. */
  details?: Values;
}

export interface AuditRow<Details = Values> {
  id: number;
  at: Date;
  type: string;
  runId: string | null;
  userId: string;
  keyId: string;
  traceId: string | null;
  taskId: number | null;
  details: Details;
}

export const AUDIT_COLUMNS =
  'a.id, a.at, a.type, a.run_id as "runId", a.user_id as "userId", a.key_id as "keyId", a.trace_id as "traceId", a.task_id as "taskId", a.details';

/** Appends events, in order, in the transaction of the change that they tell of. */
export async function audit(tx: Sql, principal: Principal, events: AuditEvent[]): Promise<void> {
  if (events.length === 0) return;
  await tx.query(prepared(appending('e."taskId"', '')), valuesOf(principal, events));
}

/** `audit`, as a part. `joins` may hold back the events `e`, and gives the `taskId` of each. */
export function auditing(principal: Principal, events: AuditEvent[], taskId: string, joins: string): Cte {
  return { name: 'audited', text: appending(taskId, joins), values: valuesOf(principal, events) };
}

function appending(taskId: string, joins: string): string {
  return `insert into signoff.audit (type, run_id, user_id, key_id, trace_id, task_id, details)
    select e.type, e."runId", $2, $3, $4, ${taskId}, coalesce(e.details, '{}')
    from rows from (json_to_recordset($1) as (type text, "runId" text, "taskId" bigint, task integer, details json))
      with ordinality as e ${joins} order by e.ordinality`;
}

function valuesOf({ userId, keyId, traceId }: Principal, events: AuditEvent[]): unknown[] {
  return [JSON.stringify(events), userId, keyId, traceId];
}
