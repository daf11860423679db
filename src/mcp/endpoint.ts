import { toNodeHandler, toWebRequest } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  type JSONRPCMessage,
  type McpHttpHandler,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import type { Context } from 'koa';
import type { Logger } from 'pino';
import { actingAs, type Principal } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import type { Toolbox } from '../catalog/toolbox.js';
import type { Settings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import { dropNulls, exchange, initializeOf, messagesOf } from './exchange.js';
import { createServer } from './server.js';
import { type Session, Sessions } from './sessions.js';
import { event, STREAM_HEADERS, Streams } from './streams.js';

/** `/mcp` in every revision, and the 2024 transport beside it. */
export class McpEndpoint {
  private readonly sessions: Sessions;
  private readonly streams: Streams;
  private readonly modern: McpHttpHandler;
  private readonly callers = new WeakMap<AuthInfo, Principal>();

  constructor(
    private readonly toolbox: Toolbox,
    database: Database,
    private readonly settings: Settings,
    private readonly logger: Logger,
  ) {
    const { mcp, limits } = settings;
    this.sessions = new Sessions(database, mcp.sessionIdleSeconds, limits.sessionsPerKey);
    this.streams = new Streams(database, this.sessions, logger);
    this.modern = createMcpHandler(
      ({ authInfo }) => {
        const principal = authInfo && this.callers.get(authInfo);
        if (!principal) throw new Error('An MCP request came without its principal.');
        return createServer(toolbox, principal, logger);
      },
      { legacy: 'reject', keepAliveMs: mcp.keepAliveSeconds * 1000 },
    );
    toolbox.on('changed', () => {
      this.modern.notify.toolsChanged();
      this.streams.broadcast({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
    });
  }

  start(): Promise<void> {
    return this.streams.start(this.settings.mcp.keepAliveSeconds);
  }

  async stop(): Promise<void> {
    this.streams.stop();
    await this.modern.close();
  }

  async post(ctx: Context, principal: Principal, body: unknown): Promise<void> {
    dropNulls(body);
    if (await isLegacyRequest(await toWebRequest(ctx.req, body), body))
      await this.postWithSessions(ctx, principal, body);
    else await this.postModern(ctx, principal, body);
  }

  private async postModern(ctx: Context, principal: Principal, parsedBody: unknown): Promise<void> {
    const authInfo: AuthInfo = { token: '', clientId: principal.keyId, scopes: [] };
    this.callers.set(authInfo, principal);
    Object.assign(ctx.req.headers, {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
    });
    ctx.respond = false;
    const fetch = (request: Request): Promise<Response> =>
      this.modern.fetch(request, { authInfo, parsedBody });
    await toNodeHandler({ fetch })(ctx.req, ctx.res, parsedBody);
  }

  private async postWithSessions(ctx: Context, principal: Principal, body: unknown): Promise<void> {
    const messages = messagesOf(body);
    const initialize = initializeOf(messages);
    const [id, version] = [ctx.get('Mcp-Session-Id'), ctx.get('MCP-Protocol-Version')];
    if (version && !initialize && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      const supported = SUPPORTED_PROTOCOL_VERSIONS.join(', ');
      throw new SignoffError(
        'invalid_arguments',
        `MCP-Protocol-Version ${quote(version)} is unknown. Use one of ${supported}.`,
      );
    }
    const session = id && !initialize ? await this.sessions.resume('http', id, principal) : undefined;
    const answers = await this.answer(messages, principal, session);
    if (initialize && answers.some((answer) => 'result' in answer && answer.id === initialize.id)) {
      ctx.set('Mcp-Session-Id', await this.sessions.open('http', principal, initialize.params));
    }
    if (answers.length === 0) {
      accept(ctx);
    } else if (!ctx.accepts('json') && ctx.accepts('text/event-stream')) {
      ctx.set({ 'Content-Type': 'text/event-stream', ...STREAM_HEADERS });
      ctx.body = answers.map((answer) => event(JSON.stringify(answer))).join('');
    } else {
      ctx.body = Array.isArray(body) ? answers : answers[0];
    }
  }

  /** Some hosts send their headers only when they connect, so a session remembers the user that they fixed. */
  private answer(
    messages: JSONRPCMessage[],
    caller: Principal,
    session?: Session,
  ): Promise<JSONRPCMessage[]> {
    const pinned = caller.pinned ? undefined : session?.pinnedUser;
    const principal = pinned ? { ...actingAs(caller, pinned), pinned: true } : caller;
    const replayed = initializeOf(messages) ? undefined : (session?.initialize ?? undefined);
    return exchange(createServer(this.toolbox, principal, this.logger), messages, replayed);
  }

  async listen(ctx: Context, principal: Principal): Promise<void> {
    const id = ctx.get('Mcp-Session-Id');
    if (!id) {
      ctx.set('Allow', 'POST');
      throw new SignoffError(
        'method_not_allowed',
        'POST to /mcp, or use /mcp/sse for the 2024 SSE transport. GET needs Mcp-Session-Id.',
      );
    }
    await this.sessions.resume('http', id, principal);
    ctx.respond = false;
    this.streams.hold(id, ctx.res);
  }

  async end(ctx: Context, principal: Principal): Promise<void> {
    const id = ctx.get('Mcp-Session-Id');
    if (!id) throw new SignoffError('invalid_arguments', 'DELETE needs the header Mcp-Session-Id.');
    await this.sessions.resume('http', id, principal);
    await this.sessions.end(id);
    this.streams.close(id);
    ctx.status = 204;
  }

  async openSse(ctx: Context, principal: Principal): Promise<void> {
    const id = await this.sessions.open('sse', principal);
    ctx.respond = false;
    this.streams.hold(id, ctx.res, () => this.sessions.end(id));
    ctx.res.write(event(`${this.settings.publicUrl ?? ''}/mcp/message?sessionId=${id}`, 'endpoint'));
  }

  async postSse(ctx: Context, principal: Principal, body: unknown): Promise<void> {
    const id = ctx.query.sessionId;
    if (typeof id !== 'string')
      throw new SignoffError(
        'invalid_arguments',
        'Post to the URL of the endpoint event, with its sessionId.',
      );
    dropNulls(body);
    const messages = messagesOf(body);
    const session = await this.sessions.resume('sse', id, principal, initializeOf(messages)?.params);
    for (const answer of await this.answer(messages, principal, session)) await this.streams.send(id, answer);
    accept(ctx);
  }
}

/** The order matters: a null body alone would make Koa answer 204. */
function accept(ctx: Context): void {
  ctx.body = null;
  ctx.status = 202;
}
