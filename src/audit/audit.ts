import type { Principal } from '../access/principal.js';
import type { Values } from '../base/values.js';
import type { Sql } from '../db/database.js';

export interface AuditEvent {
  type: string;
  runId?: string;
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
  details: Details;
}

export const AUDIT_COLUMNS =
  'a.id, a.at, a.type, a.run_id as "runId", a.user_id as "userId", a.key_id as "keyId", a.trace_id as "traceId", a.details';

/** Appends events, in order, in the transaction of the change that they tell of. */
export async function audit(
  tx: Sql,
  { userId, keyId, traceId }: Principal,
  events: AuditEvent[],
): Promise<void> {
  if (events.length === 0) return;
  await tx.query(
    `insert into signoff.audit (type, run_id, user_id, key_id, trace_id, details)
     select event->>'type', event->>'runId', $2, $3, $4, coalesce(event->'details', '{}')
     from json_array_elements($1) with ordinality as events (event, position) order by position`,
    [JSON.stringify(events), userId, keyId, traceId],
  );
}
