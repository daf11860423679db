import { randomBytes } from 'node:crypto';
import { actingAs, type Principal } from '../../access/principal.js';
import type { UserDirectory } from '../../access/user-directory.js';
import { audit } from '../../audit/audit.js';
import { overLimit, SignoffError } from '../../base/errors.js';
import { digest } from '../../base/values.js';
import type { Sql } from '../../db/database.js';
import { notify } from '../../db/notifications.js';
import { lookup, prepared } from '../../db/statements.js';
import type { InitializeParams } from './json-rpc.js';

const LARGEST_INITIALIZE = 16_384;
/** A session is given this much more time than it is due, so that a busy one is seldom written to. */
const GRACE = 1.01;

export interface Session {
  id: string;
  keyId: string;
  transport: 'http' | 'sse';
  /** The user that X-Signoff-User fixed when the session was opened. */
  pinnedUser: string | null;
  initialize: InitializeParams | null;
  /** On a project's endpoint: the target that was asked for, and the version that it stood for then. */
  projectId: string | null;
  target: string | null;
  projectVersionId: number | null;
}

type Found = Session & Record<'isOpen' | 'isDue' | 'draftChanged', boolean>;

/** The endpoint that a request came to. */
export type SessionScope = Pick<Session, 'transport'> & Partial<Pick<Session, 'projectId' | 'target'>>;

const COLUMNS = `id, key_id as "keyId", transport, pinned_user as "pinnedUser", initialize, project_id as "projectId",
  target, project_version_id as "projectVersionId"`;

const DRAFT_CHANGED = `(s.target is not distinct from 'draft'
  and not exists (select from signoff.projects p where p.id = s.project_id and p.draft_id = s.project_version_id))`;

export function endTopic(sessionId: string): string {
  return `ended:${sessionId}`;
}

/** Some hosts send their headers only when they connect, so a session remembers the user that they fixed. */
export function principalIn(session: Session | undefined, caller: Principal): Principal {
  const pinned = caller.pinned ? undefined : session?.pinnedUser;
  return pinned ? { ...actingAs(caller, pinned), pinned: true } : caller;
}

/** Names a session in the audit log, which its id must not reach. */
export function sessionTag({ id }: Pick<Session, 'id'>): string {
  return digest(id).slice(0, 16);
}

/** Sessions are rows, so that they outlive a restart and every replica knows them. */
export class Sessions {
  constructor(
    private readonly sql: Sql,
    private readonly directory: UserDirectory,
    private readonly idleSeconds: number,
    private readonly mostPerKey: number,
  ) {}

  async open(
    door: SessionScope,
    principal: Principal,
    initialize?: InitializeParams,
    projectVersionId?: number,
  ): Promise<Session> {
    const [session] = await this.sql.query<Session>(
      `insert into signoff.mcp_sessions
         (id, key_id, transport, pinned_user, initialize, project_id, target, project_version_id, expires_at)
       select $1, $2, $3, $4, $5, $6, $7, $8, now() + $9 * interval '1 second'
       where (select count(*) from signoff.mcp_sessions where key_id = $2 and expires_at > now()) < $10
       returning ${COLUMNS}`,
      [
        randomBytes(24).toString('base64url'),
        principal.keyId,
        door.transport,
        principal.pinned ? principal.userId : null,
        stored(initialize),
        door.projectId,
        door.target,
        projectVersionId,
        this.idleSeconds * GRACE,
        this.mostPerKey,
      ],
    );
    if (!session)
      throw overLimit('sessionsPerKey', this.mostPerKey, "The number of this key's open sessions");
    await this.record('opened', session, principal);
    return session;
  }

  /** Finds a session for the key and the door that opened it, and counts the request as activity. */
  async resume(
    door: SessionScope,
    id: string,
    principal: Principal,
    initialize?: InitializeParams,
  ): Promise<Session> {
    const session = await this.find(id.replaceAll('\0', ''));
    if (session?.transport !== door.transport || !session.isOpen)
      throw new SignoffError('not_found', 'The session is unknown or has expired. Reconnect.');
    const { projectId = null, target = null } = door;
    if (session.keyId !== principal.keyId || session.projectId !== projectId || session.target !== target)
      throw new SignoffError('forbidden', 'The session was opened with another key, project or target.');
    await this.directory.requireActive(principalIn(session, principal));
    if (session.draftChanged)
      throw new SignoffError(
        'not_found',
        'The draft has changed since this session began. Reconnect to use the new one.',
      );
    if (initialize) await this.touch(id, initialize);
    else if (session.isDue) await this.prolong(id);
    return { ...session, initialize: initialize ?? session.initialize };
  }

  /** With `isActive`, looking counts as activity. */
  async stateOf(id: string, isActive: boolean): Promise<'open' | 'ended' | 'draft_changed'> {
    const session = await this.find(id);
    if (session?.draftChanged) return 'draft_changed';
    if (isActive && session?.isDue) await this.prolong(id);
    return session?.isOpen ? 'open' : 'ended';
  }

  /** Keeps the sessions of legacy SSE streams alive, and returns all that still stand. */
  async keepAlive(ids: string[]): Promise<string[]> {
    const rows = await this.sql.query<{ id: string }>(
      `update signoff.mcp_sessions s
       set expires_at = case when transport = 'sse' then now() + $2 * interval '1 second' else expires_at end
       where id = any($1) and (transport = 'sse' or expires_at > now()) and not ${DRAFT_CHANGED}
       returning id`,
      [ids, this.idleSeconds],
    );
    return rows.map(({ id }) => id);
  }

  async end(session: Session, principal: Principal): Promise<void> {
    await this.sql.query('delete from signoff.mcp_sessions where id = $1', [session.id]);
    await notify(this.sql, endTopic(session.id));
    await this.record('closed', session, principal);
  }

  private async find(id: string): Promise<Found | undefined> {
    const text = `select ${COLUMNS}, expires_at > now() as "isOpen", expires_at < now() + $2 * interval '1 second' as "isDue",
      ${DRAFT_CHANGED} as "draftChanged" from signoff.mcp_sessions s where id = $1`;
    return (await this.sql.query<Found>(lookup(text), [id, this.idleSeconds]))[0];
  }

  /** A session that cannot be given more time, as on a full disk, is still good for reading in the time that it has. */
  private async prolong(id: string): Promise<void> {
    await this.touch(id).catch((error: unknown) => {
      if (!(error instanceof SignoffError && error.code === 'unavailable')) throw error;
    });
  }

  private async touch(id: string, initialize?: InitializeParams): Promise<void> {
    await this.sql.query(
      prepared(`update signoff.mcp_sessions set expires_at = now() + $2 * interval '1 second', initialize = coalesce($3, initialize)
       where id = $1 and expires_at > now()`),
      [id, this.idleSeconds * GRACE, stored(initialize)],
    );
  }

  private async record(what: string, session: Session, principal: Principal): Promise<void> {
    const { projectId, target } = session;
    const details = { session: sessionTag(session), projectId, target };
    if (projectId) await audit(this.sql, principal, [{ type: `mcp.session.${what}`, details }]);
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

export function countSessions(sql: Sql): Promise<{ value: number }[]> {
  return sql.query('select count(*) as value from signoff.mcp_sessions where expires_at > now()');
}
