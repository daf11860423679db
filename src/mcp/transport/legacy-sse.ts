import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import type { Context } from 'koa';
import type { Principal } from '../../access/principal.js';
import { messageOf, SignoffError } from '../../base/errors.js';
import type { Dispatcher } from '../dispatcher.js';
import type { Endpoint } from '../endpoints.js';
import type { McpServices } from '../services.js';
import { type EventStreams, sseEvent } from './event-streams.js';
import { dropNulls, findInitialize, parseMessages } from './json-rpc.js';
import { respondAccepted } from './post-response.js';
import { principalIn, type Session, type SessionScope } from './sessions.js';

const SCOPE: SessionScope = { transport: 'sse' };

/** The HTTP+SSE transport of 2024-11-05. A client posts its messages, and every response comes on one event stream. */
export class LegacySse {
  /** The requests that have been accepted and not yet answered. */
  readonly inFlight: Set<Promise<void>> = new Set();

  constructor(
    private readonly services: McpServices,
    private readonly dispatcher: Dispatcher,
    private readonly streams: EventStreams,
    private readonly endpoint: Endpoint,
  ) {}

  /** Opens a session that lasts as long as its stream. */
  async openStream(ctx: Context, principal: Principal): Promise<void> {
    const { sessions, settings } = this.services;
    const session = await sessions.open(SCOPE, principal);
    ctx.respond = false;
    this.streams.open(session, principal, ctx.res, () => sessions.end(session, principal));
    ctx.res.write(sseEvent(`${settings.publicUrl ?? ''}/mcp/message?sessionId=${session.id}`, 'endpoint'));
  }

  /**
   * Accepts a request before it is answered, because a client may not post the answer to a form while its call's
   * POST is still open. Such an answer is accepted only after it has been stored.
   */
  async post(ctx: Context, principal: Principal, body: unknown): Promise<void> {
    const { sessionId } = ctx.query;
    if (typeof sessionId !== 'string')
      throw new SignoffError(
        'invalid_arguments',
        'Post to the URL of the endpoint event, with its sessionId.',
      );
    dropNulls(body);
    const messages = parseMessages(body);
    const initialize = findInitialize(messages)?.params;
    const session = await this.services.sessions.resume(SCOPE, sessionId, principal, initialize);
    await this.dispatcher.forwardToCalls(messages, sessionId);
    const answering = this.answerOnStream(messages, session, principal)
      .catch(this.logUndelivered)
      .finally(() => this.inFlight.delete(answering));
    this.inFlight.add(answering);
    respondAccepted(ctx);
  }

  private async answerOnStream(
    messages: JSONRPCMessage[],
    session: Session,
    caller: Principal,
  ): Promise<void> {
    let lastSent = Promise.resolve();
    const send = (message: object): void => {
      lastSent = this.streams.send(session.id, message, lastSent).catch(this.logUndelivered);
    };
    const requester = { principal: principalIn(session, caller), stream: { canStream: true, send }, session };
    const tools = await this.endpoint.tools();
    for (const response of await this.dispatcher.answerRequests(messages, tools, requester)) send(response);
    await lastSent;
  }

  private readonly logUndelivered = (error: unknown): void =>
    this.services.logger.warn({ cause: messageOf(error) }, 'an MCP message was not delivered');
}
