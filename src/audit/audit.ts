import type { Principal } from '../access/principal.js';
import type { Values } from '../base/values.js';
import type { Sql } from '../db/database.js';
import { prepared } from '../db/statements.js';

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

/** Appends events to the audit log, in order. Call it in the transaction of the change that they describe. */
export async function audit(tx: Sql, principal: Principal, events: AuditEvent[]): Promise<void> {
  if (events.length === 0) return;
  await tx.query(
    prepared(`insert into signoff.audit (type, run_id, user_id, key_id, trace_id, task_id, details)
      select e.type, e."runId", $2, $3, $4, e."taskId", coalesce(e.details, '{}')
      from rows from (json_to_recordset($1) as (type text, "runId" text, "taskId" bigint, details json))
        with ordinality as e order by e.ordinality`),
    [JSON.stringify(events), principal.userId, principal.keyId, principal.traceId],
  );
}
