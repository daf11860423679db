import type { Sql } from '../../db/database.js';
import { notifyCte } from '../../db/notifications.js';
import { combineCtes } from '../../db/statements.js';

// Passes a session's messages between replicas: to the one that holds its event stream, or to the one whose call
// waits for the answer to a form. They go through a table, because a PostgreSQL notification holds only 8,000 bytes
// and can be missed.

export function messageTopic(sessionId: string): string {
  return `mail:${sessionId}`;
}

/** `address` names the receiver within the session: its event stream, or the id of a question. */
export async function storeMessage(
  sql: Sql,
  sessionId: string,
  address: string,
  message: object,
): Promise<void> {
  const text = `insert into signoff.mcp_messages (session_id, address, message)
    select id, $2, $3 from signoff.mcp_sessions where id = $1 returning id`;
  const stored = { name: 'stored', text, values: [sessionId, address, JSON.stringify(message)] };
  await sql.query(...combineCtes([stored, notifyCte('stored', messageTopic(sessionId))]));
}

/** Deletes the messages for an address, and returns them in order, as JSON. */
export async function takeMessages(sql: Sql, sessionId: string, address: string): Promise<string[]> {
  const rows = await sql.query<{ id: number; message: string }>(
    'delete from signoff.mcp_messages where session_id = $1 and address = $2 returning id, message',
    [sessionId, address],
  );
  return rows.sort((a, b) => a.id - b.id).map(({ message }) => message);
}

export async function deleteOldSessionMessages(sql: Sql): Promise<void> {
  await sql.query(`delete from signoff.mcp_messages where created_at < signoff.now() - interval '1 hour'`);
}
