import { randomBytes } from 'node:crypto';
import type { Principal } from '../access/principal.js';
import { overLimit, SignoffError } from '../base/errors.js';
import type { Sql } from '../db/database.js';
import type { InitializeParams } from './exchange.js';

const LARGEST_INITIALIZE = 16_384;

export interface Session {
  id: string;
  keyId: string;
  /** The user that X-Signoff-User fixed when the session was opened. */
  pinnedUser: string | null;
  initialize: InitializeParams | null;
}

type Kind = 'http' | 'sse';

/** Sessions are rows, so that they outlive a restart and every replica knows them. */
export class Sessions {
  constructor(
    private readonly sql: Sql,
    private readonly idleSeconds: number,
    private readonly mostPerKey: number,
  ) {}

  async open(kind: Kind, principal: Principal, initialize?: InitializeParams): Promise<string> {
    const id = randomBytes(24).toString('base64url');
    const opened = await this.sql.query(
      `insert into signoff.mcp_sessions (id, key_id, transport, pinned_user, initialize, expires_at)
       select $1, $2, $3, $4, $5, now() + $6 * interval '1 second'
       where (select count(*) from signoff.mcp_sessions where key_id = $2 and expires_at > now()) < $7 returning 1`,
      [
        id,
        principal.keyId,
        kind,
        principal.pinned ? principal.userId : null,
        stored(initialize),
        this.idleSeconds,
        this.mostPerKey,
      ],
    );
    if (opened.length === 0)
      throw overLimit('sessionsPerKey', this.mostPerKey, "The number of this key's open sessions");
    return id;
  }

  /** Finds a session for the key that opened it, and counts the request as activity. */
  async resume(
    kind: Kind,
    id: string,
    principal: Principal,
    initialize?: InitializeParams,
  ): Promise<Session> {
    const [session] = await this.sql.query<Session>(
      `update signoff.mcp_sessions
       set expires_at = case when key_id = $3 then now() + $4 * interval '1 second' else expires_at end,
         initialize = case when key_id = $3 then coalesce($5, initialize) else initialize end
       where id = $1 and transport = $2 and expires_at > now()
       returning id, key_id as "keyId", pinned_user as "pinnedUser", initialize`,
      [id.replaceAll('\0', ''), kind, principal.keyId, this.idleSeconds, stored(initialize)],
    );
    if (!session)
      throw new SignoffError('not_found', 'The session is unknown or has expired. Connect again.');
    if (session.keyId !== principal.keyId)
      throw new SignoffError('forbidden', 'The session was opened with another key.');
    return session;
  }

  /** Keeps the sessions of open streams alive, and returns those that still exist. */
  async keepAlive(ids: string[]): Promise<string[]> {
    const rows = await this.sql.query<{ id: string }>(
      `update signoff.mcp_sessions s
       set expires_at = case when transport = 'sse' then now() + $2 * interval '1 second' else expires_at end
       where id = any($1) and (transport = 'sse' or expires_at > now())
         and (key_id in ('admin', 'development') or exists (select from signoff.keys k where k.id = s.key_id))
       returning id`,
      [ids, this.idleSeconds],
    );
    return rows.map(({ id }) => id);
  }

  async end(id: string): Promise<void> {
    await this.sql.query('delete from signoff.mcp_sessions where id = $1', [id]);
  }
}

function stored(initialize: InitializeParams): string | undefined {
  const text = initialize && JSON.stringify(initialize);
  if (!text || text.length <= LARGEST_INITIALIZE) return text;
  const { protocolVersion, capabilities } = initialize;
  const brief = JSON.stringify({ protocolVersion, capabilities, clientInfo: { name: '', version: '' } });
  if (brief.length <= LARGEST_INITIALIZE) return brief;
  throw new SignoffError(
    'invalid_arguments',
    `The capabilities of initialize are over ${LARGEST_INITIALIZE} characters.`,
  );
}

export async function deleteExpiredSessions(sql: Sql): Promise<void> {
  await sql.query(`delete from signoff.mcp_sessions where expires_at < now() - interval '1 hour'`);
}
