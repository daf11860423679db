import { randomBytes } from 'node:crypto';
import { actingAs, type Principal } from '../../access/principal.js';
import type { UserDirectory } from '../../access/user-directory.js';
import { audit } from '../../audit/audit.js';
import { overLimit, SignoffError } from '../../base/errors.js';
import { digest } from '../../base/values.js';
import type { Settings } from '../../config/settings.js';
import type { Sql } from '../../db/database.js';
import { notify } from '../../db/notifications.js';
import { lookup, prepared } from '../../db/statements.js';
import type { InitializeParams } from './json-rpc.js';

const MAX_INITIALIZE_LENGTH = 16_384;
/**
 * Each extension gives a session 1% more time than it is due, so that a busy session is not written on every request.
 */
const GRACE = 1.01;

export interface Session {
  id: string;
  keyId: string;
  transport: 'http' | 'sse';
  /** The user that `X-Signoff-User` named when the session was opened. */
  pinnedUser: string | null;
  initialize: InitializeParams | null;
  /** On a project's endpoint: the requested target, and the version that it resolved to when the session was opened. */
  projectId: string | null;
  target: string | null;
  projectVersionId: number | null;
}

type SessionRow = Session & Record<'isOpen' | 'needsExtension' | 'draftChanged', boolean>;

/** Where a session was opened. It can be used only there. */
export type SessionScope = Pick<Session, 'transport'> & Partial<Pick<Session, 'projectId' | 'target'>>;

const COLUMNS = `id, key_id as "keyId", transport, pinned_user as "pinnedUser", initialize, project_id as "projectId",
  target, project_version_id as "projectVersionId"`;

const DRAFT_CHANGED = `(s.target is not distinct from 'draft'
  and not exists (select from signoff.projects p where p.id = s.project_id and p.draft_id = s.project_version_id))`;

export function sessionEndTopic(sessionId: string): string {
  return `ended:${sessionId}`;
}

/**
 * Applies the user that the session was opened for, because some hosts send `X-Signoff-User` only when they connect.
 */
export function principalIn(session: Session | undefined, caller: Principal): Principal {
  const pinned = caller.pinned ? undefined : session?.pinnedUser;
  return pinned ? { ...actingAs(caller, pinned), pinned: true } : caller;
}

/** Identifies a session in the audit log, where its id must not appear. */
export function sessionTag({ id }: Pick<Session, 'id'>): string {
  return digest(id).slice(0, 16);
}

/** MCP sessions are stored in the database, so that they survive a restart and every replica can serve them. */
export class Sessions {
  private readonly idleSeconds: number;
  private readonly maxPerKey: number;

  constructor(
    private readonly sql: Sql,
    private readonly directory: UserDirectory,
    { mcp, limits }: Settings,
  ) {
    this.idleSeconds = mcp.sessionIdleSeconds;
    this.maxPerKey = limits.sessionsPerKey;
  }

  async open(
    scope: SessionScope,
    principal: Principal,
    initialize?: InitializeParams,
    projectVersionId?: number,
  ): Promise<Session> {
    const [session] = await this.sql.query<Session>(
      `insert into signoff.mcp_sessions
         (id, key_id, transport, pinned_user, initialize, project_id, target, project_version_id, expires_at)
       select $1, $2, $3, $4, $5, $6, $7, $8, signoff.now() + $9 * interval '1 second'
       where (select count(*) from signoff.mcp_sessions where key_id = $2 and expires_at > signoff.now()) < $10
       returning ${COLUMNS}`,
      [
        randomBytes(24).toString('base64url'),
        principal.keyId,
        scope.transport,
        principal.pinned ? principal.userId : null,
        initializeJson(initialize),
        scope.projectId,
        scope.target,
        projectVersionId,
        this.idleSeconds * GRACE,
        this.maxPerKey,
      ],
    );
    if (!session) throw overLimit('sessionsPerKey', this.maxPerKey, "The number of this key's open sessions");
    await this.audit('opened', session, principal);
    return session;
  }

  /** Finds a session, checks that this key opened it in this scope, and extends it. */
  async resume(
    scope: SessionScope,
    id: string,
    principal: Principal,
    initialize?: InitializeParams,
  ): Promise<Session> {
    const session = await this.find(id.replaceAll('\0', ''));
    if (session?.transport !== scope.transport || !session.isOpen)
      throw new SignoffError('not_found', 'The session is unknown or has expired. Reconnect.');
    const { projectId = null, target = null } = scope;
    if (session.keyId !== principal.keyId || session.projectId !== projectId || session.target !== target)
      throw new SignoffError('forbidden', 'The session was opened with another key, project or target.');
    await this.directory.requireActive(principalIn(session, principal));
    if (session.draftChanged)
      throw new SignoffError(
        'not_found',
        'The draft has changed since this session began. Reconnect to use the new one.',
      );
    if (initialize) await this.extend(id, initialize);
    else if (session.needsExtension) await this.tryToExtend(id);
    return { ...session, initialize: initialize ?? session.initialize };
  }

  /** Also extends the session, if its client `isActive`. */
  async stateOf(id: string, isActive: boolean): Promise<'open' | 'ended' | 'draft_changed'> {
    const session = await this.find(id);
    if (session?.draftChanged) return 'draft_changed';
    if (isActive && session?.needsExtension) await this.tryToExtend(id);
    return session?.isOpen ? 'open' : 'ended';
  }

  /** Extends the legacy SSE sessions among `ids`, and returns the ids of all that are still valid. */
  async keepAlive(ids: string[]): Promise<string[]> {
    const rows = await this.sql.query<{ id: string }>(
      `update signoff.mcp_sessions s
       set expires_at = case when transport = 'sse' then signoff.now() + $2 * interval '1 second' else expires_at end
       where id = any($1) and (transport = 'sse' or expires_at > signoff.now()) and not ${DRAFT_CHANGED}
       returning id`,
      [ids, this.idleSeconds],
    );
    return rows.map(({ id }) => id);
  }

  async end(session: Session, principal: Principal): Promise<void> {
    await this.sql.query('delete from signoff.mcp_sessions where id = $1', [session.id]);
    await notify(this.sql, sessionEndTopic(session.id));
    await this.audit('closed', session, principal);
  }

  private async find(id: string): Promise<SessionRow | undefined> {
    const text = `select ${COLUMNS}, expires_at > signoff.now() as "isOpen",
      expires_at < signoff.now() + $2 * interval '1 second' as "needsExtension",
      ${DRAFT_CHANGED} as "draftChanged" from signoff.mcp_sessions s where id = $1`;
    return (await this.sql.query<SessionRow>(lookup(text), [id, this.idleSeconds]))[0];
  }

  /** If the write fails, as on a full disk, the session can still be used for reading until it expires. */
  private async tryToExtend(id: string): Promise<void> {
    await this.extend(id).catch((error: unknown) => {
      if (!(error instanceof SignoffError && error.code === 'unavailable')) throw error;
    });
  }

  private async extend(id: string, initialize?: InitializeParams): Promise<void> {
    await this.sql.query(
      prepared(`update signoff.mcp_sessions
       set expires_at = signoff.now() + $2 * interval '1 second', initialize = coalesce($3, initialize)
       where id = $1 and expires_at > signoff.now()`),
      [id, this.idleSeconds * GRACE, initializeJson(initialize)],
    );
  }

  private async audit(event: string, session: Session, principal: Principal): Promise<void> {
    const { projectId, target } = session;
    const details = { session: sessionTag(session), projectId, target };
    if (projectId) await audit(this.sql, principal, [{ type: `mcp.session.${event}`, details }]);
  }
}

/** Serializes the params of `initialize` for the session's row. Oversized ones are cut down to what a call needs. */
function initializeJson(initialize: InitializeParams): string | undefined {
  const text = initialize && JSON.stringify(initialize);
  if (!text || text.length <= MAX_INITIALIZE_LENGTH) return text;
  const { protocolVersion, capabilities } = initialize;
  const brief = JSON.stringify({ protocolVersion, capabilities, clientInfo: { name: '', version: '' } });
  if (brief.length <= MAX_INITIALIZE_LENGTH) return brief;
  throw new SignoffError(
    'invalid_arguments',
    `The capabilities of initialize are over ${MAX_INITIALIZE_LENGTH} characters.`,
  );
}

export async function deleteExpiredSessions(sql: Sql): Promise<void> {
  await sql.query(`delete from signoff.mcp_sessions where expires_at < signoff.now() - interval '1 hour'`);
}

export function countSessions(sql: Sql): Promise<{ value: number }[]> {
  return sql.query('select count(*) as value from signoff.mcp_sessions where expires_at > signoff.now()');
}
