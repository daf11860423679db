import { toWebRequest } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  createMcpHandler,
  isLegacyRequest,
  type JSONRPCMessage,
  type McpHttpHandler,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import type { Context } from 'koa';
import type { Authenticator } from '../../access/authenticator.js';
import type { Principal } from '../../access/principal.js';
import { messageOf, SignoffError } from '../../base/errors.js';
import { quote } from '../../base/wording.js';
import type { Settings } from '../../config/settings.js';
import { notify } from '../../db/notifications.js';
import { cancelTopic } from '../calls/call-channel.js';
import { isQuestionId } from '../calls/questions.js';
import { answerPlainCall, createServer, isPlainCall } from '../dispatcher.js';
import { type Endpoint, generalVenue, projectVenue } from '../endpoints.js';
import type { Backend, ToolList } from '../tool-lists.js';
import type { Streams } from './event-streams.js';
import { dropNulls, exchange, initializeOf, messagesOf } from './json-rpc.js';
import { accept, event, type Outlet, Reply } from './post-response.js';
import { post } from './session-messages.js';
import { principalIn, type Session, type SessionScope, type Sessions } from './sessions.js';

const SSE: SessionScope = { transport: 'sse' };

/** MCP over HTTP: Streamable HTTP in every revision, and the 2024 transport beside it. */
export class McpEndpoint {
  readonly general: Endpoint;
  private readonly modern: McpHttpHandler;
  private readonly servers = new WeakMap<AuthInfo, () => Server>();
  private readonly answering = new Set<Promise<unknown>>();

  constructor(
    private readonly backend: Backend,
    private readonly sessions: Sessions,
    private readonly streams: Streams,
    private readonly authenticator: Authenticator,
    private readonly settings: Settings,
  ) {
    this.general = generalVenue(backend);
    this.modern = createMcpHandler(
      ({ authInfo }) => {
        const create = authInfo && this.servers.get(authInfo);
        if (!create) throw new Error('An MCP request came without its principal.');
        return create();
      },
      { legacy: 'reject', keepAliveMs: settings.mcp.keepAliveSeconds * 1000 },
    );
    backend.toolRegistry.on('changed', () => {
      this.modern.notify.toolsChanged();
      streams.broadcast({ jsonrpc: '2.0', method: 'notifications/tools/list_changed' });
    });
  }

  project(principal: Principal, projectId: string, target: unknown): Promise<Endpoint> {
    return projectVenue(this.backend, principal, projectId, target);
  }

  /**
   * Lets every request in flight give its answer, and then closes the streams. Until the connections are
   * `drained` more may come, and a legacy message is answered after its own request has ended.
   */
  async stop(drained: Promise<void>): Promise<void> {
    this.backend.calls.stop();
    await Promise.allSettled(this.answering);
    this.streams.stop();
    await drained;
    await Promise.allSettled(this.answering);
    await this.modern.close();
  }

  async post(ctx: Context, venue: Endpoint, principal: Principal, body: unknown): Promise<void> {
    dropNulls(body);
    // The answer to initialize has the session's id in a header, so nothing may go ahead of it.
    const isOpening = [body].flat().some((message) => Object(message).method === 'initialize');
    const reply = new Reply(ctx, isOpening ? undefined : this.settings.mcp.keepAliveSeconds);
    const isPlain =
      isPlainCall(body) && SUPPORTED_PROTOCOL_VERSIONS.includes(ctx.get('MCP-Protocol-Version'));
    const request = !isPlain && (await toWebRequest(ctx.req, body, { signal: reply.dropped() }));
    if (!request || (await isLegacyRequest(request, body)))
      return this.awaited(this.postInSession(ctx, venue, principal, body, reply));

    const { menu } = await venue.menu();
    const authInfo: AuthInfo = { token: '', clientId: principal.keyId, scopes: [] };
    this.servers.set(authInfo, () =>
      createServer(this.backend, menu, { principal, outlet: reply, inRounds: true }),
    );
    request.headers.set('Accept', 'application/json, text/event-stream');
    request.headers.set('Content-Type', 'application/json');
    const answered = this.modern
      .fetch(request, { authInfo, parsedBody: body })
      .then((response) => reply.forward(response));
    if (Object(body).method !== 'subscriptions/listen') return this.awaited(answered);
    // A subscription has no answer to wait for.
    return this.streams.subscribe(principal, ctx.res, answered);
  }

  private async postInSession(
    ctx: Context,
    venue: Endpoint,
    principal: Principal,
    body: unknown,
    reply: Reply,
  ): Promise<void> {
    const messages = isPlainCall(body) ? [body] : messagesOf(body);
    const initialize = initializeOf(messages);
    const version = ctx.get('MCP-Protocol-Version');
    if (version && !initialize && !SUPPORTED_PROTOCOL_VERSIONS.includes(version)) {
      const supported = SUPPORTED_PROTOCOL_VERSIONS.join(', ');
      throw new SignoffError(
        'invalid_arguments',
        `MCP-Protocol-Version ${quote(version)} is unknown. Use one of ${supported}.`,
      );
    }
    if (initialize && messages.length > 1 && venue.door.projectId)
      throw new SignoffError('invalid_arguments', 'Send initialize by itself, and not in a batch.');
    const hasSession = !initialize && (venue.door.projectId || ctx.get('Mcp-Session-Id'));
    const session = hasSession ? await this.sessionOf(ctx, venue, principal) : undefined;
    const { menu, projectVersionId } = await venue.menu(session);
    if (session) await this.passOn(messages, session.id);
    const answers = await this.answer(messages, menu, principal, reply, session);
    if (
      initialize &&
      !ctx.headerSent &&
      answers.some((answer) => 'result' in answer && answer.id === initialize.id)
    ) {
      const { id } = await this.sessions.open(venue.door, principal, initialize.params, projectVersionId);
      ctx.set('Mcp-Session-Id', id);
    }
    reply.finish(answers, Array.isArray(body));
  }

  async listen(ctx: Context, venue: Endpoint, principal: Principal): Promise<void> {
    if (!ctx.get('Mcp-Session-Id') && !venue.door.projectId) {
      ctx.set('Allow', 'POST');
      const message = 'POST to /mcp, or use /mcp/sse for the 2024 SSE transport. GET needs Mcp-Session-Id.';
      throw new SignoffError('method_not_allowed', message);
    }
    const session = await this.sessionOf(ctx, venue, principal);
    ctx.respond = false;
    this.streams.hold(session, principal, ctx.res);
  }

  async end(ctx: Context, venue: Endpoint, principal: Principal): Promise<void> {
    await this.sessions.end(await this.sessionOf(ctx, venue, principal), principal);
    ctx.status = 204;
  }

  async openSse(ctx: Context, principal: Principal): Promise<void> {
    const session = await this.sessions.open(SSE, principal);
    ctx.respond = false;
    this.streams.hold(session, principal, ctx.res, () => this.sessions.end(session, principal));
    ctx.res.write(event(`${this.settings.publicUrl ?? ''}/mcp/message?sessionId=${session.id}`, 'endpoint'));
  }

  /**
   * Accepts a call at once: it may take long, and its client may not post the answer to a question until then.
   * An answer is accepted only when it has been stored.
   */
  async postSse(ctx: Context, principal: Principal, body: unknown): Promise<void> {
    const id = ctx.query.sessionId;
    if (typeof id !== 'string')
      throw new SignoffError(
        'invalid_arguments',
        'Post to the URL of the endpoint event, with its sessionId.',
      );
    dropNulls(body);
    const messages = messagesOf(body);
    const session = await this.sessions.resume(SSE, id, principal, initializeOf(messages)?.params);
    await this.passOn(messages, id);
    const failed = (error: unknown): void =>
      this.backend.logger.warn({ cause: messageOf(error) }, 'an MCP message was not delivered');
    let sent = Promise.resolve();
    const send = (message: object): void => {
      sent = this.streams.send(id, message, sent).catch(failed);
    };
    const work = async (): Promise<void> => {
      const { menu } = await this.general.menu();
      for (const answer of await this.answer(messages, menu, principal, { canStream: true, send }, session))
        send(answer);
      await sent;
    };
    this.awaited(work()).catch(failed);
    accept(ctx);
  }

  private sessionOf(ctx: Context, { door }: Endpoint, principal: Principal): Promise<Session> {
    const id = ctx.get('Mcp-Session-Id');
    if (id) return this.sessions.resume(door, id, principal);
    throw new SignoffError(
      'invalid_arguments',
      'The header Mcp-Session-Id is required. initialize returns it.',
    );
  }

  private async answer(
    messages: JSONRPCMessage[],
    menu: ToolList,
    holder: Principal,
    outlet: Outlet,
    session?: Session,
  ): Promise<JSONRPCMessage[]> {
    const caller = { principal: principalIn(session, holder), outlet, session };
    const [first] = messages;
    if (messages.length === 1 && isPlainCall(first))
      return [await answerPlainCall(this.backend, menu, caller, first)];
    const replayed = initializeOf(messages) ? undefined : (session?.initialize ?? undefined);
    const recheck = async (): Promise<void> => {
      caller.principal = await this.authenticator.recheck(caller.principal);
    };
    return exchange(createServer(this.backend, menu, caller), messages, outlet, recheck, replayed);
  }

  /** Answers and cancellations are for a call that any replica may be serving. */
  private async passOn(messages: JSONRPCMessage[], sessionId: string): Promise<void> {
    const { database } = this.backend;
    for (const message of messages) {
      if (!('method' in message) && isQuestionId(message.id))
        await post(database, sessionId, message.id, message);
      else if ('method' in message && message.method === 'notifications/cancelled')
        await notify(database, cancelTopic(sessionId, message.params?.requestId));
    }
  }

  private awaited(work: Promise<void>): Promise<void> {
    this.answering.add(work);
    return work.finally(() => this.answering.delete(work));
  }
}
