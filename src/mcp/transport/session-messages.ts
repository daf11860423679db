import type { Sql } from '../../db/database.js';
import { notifyCte } from '../../db/notifications.js';
import { combineCtes } from '../../db/statements.js';

export function mailTopic(sessionId: string): string {
  return `mail:${sessionId}`;
}

/**
 * Leaves a message for whichever replica holds a session's stream, or waits for an answer in it. A notification
 * carries 8,000 bytes at most and can be missed, so a table holds the message.
 */
export async function post(sql: Sql, sessionId: string, address: string, message: object): Promise<void> {
  const text = `insert into signoff.mcp_messages (session_id, address, message)
    select id, $2, $3 from signoff.mcp_sessions where id = $1 returning id`;
  const posted = { name: 'posted', text, values: [sessionId, address, JSON.stringify(message)] };
  await sql.query(...combineCtes([posted, notifyCte('posted', mailTopic(sessionId))]));
}

/** Takes the messages that have been left at an address, in order, as JSON. */
export async function collect(sql: Sql, sessionId: string, address: string): Promise<string[]> {
  const rows = await sql.query<{ id: number; message: string }>(
    'delete from signoff.mcp_messages where session_id = $1 and address = $2 returning id, message',
    [sessionId, address],
  );
  return rows.sort((a, b) => a.id - b.id).map(({ message }) => message);
}

export async function deleteOldSessionMessages(sql: Sql): Promise<void> {
  await sql.query(`delete from signoff.mcp_messages where created_at < now() - interval '1 hour'`);
}
