import { toWebRequest } from '@modelcontextprotocol/node';
import {
  type AuthInfo,
  classifyInboundRequest,
  createMcpHandler,
  type McpHttpHandler,
  type Server,
  SUPPORTED_PROTOCOL_VERSIONS,
} from '@modelcontextprotocol/server';
import type { Context } from 'koa';
import type { Principal } from '../../access/principal.js';
import { SignoffError } from '../../base/errors.js';
import { quote } from '../../base/wording.js';
import type { Dispatcher } from '../dispatcher.js';
import type { Endpoint } from '../endpoints.js';
import type { McpServices } from '../services.js';
import type { EventStreams } from './event-streams.js';
import { dropNulls, findInitialize, parseMessages } from './json-rpc.js';
import { PostResponse } from './post-response.js';
import { principalIn, type Session } from './sessions.js';

interface Post {
  ctx: Context;
  endpoint: Endpoint;
  principal: Principal;
  body: unknown;
  response: PostResponse;
}

/** The Streamable HTTP transport, both with sessions (up to 2025-11-25) and stateless (2026-07-28). */
export class StreamableHttp {
  /** The requests that are being answered. */
  readonly inFlight: Set<Promise<void>> = new Set();
  private readonly statelessHandler: McpHttpHandler;
  /** The SDK has one server factory for all requests. A request's `authInfo` is the only way to tell it which is meant. */
  private readonly serverFactories = new WeakMap<AuthInfo, () => Server>();

  constructor(
    private readonly services: McpServices,
    private readonly dispatcher: Dispatcher,
    private readonly streams: EventStreams,
  ) {
    this.statelessHandler = createMcpHandler(
      ({ authInfo }) => {
        const createServer = authInfo && this.serverFactories.get(authInfo);
        if (!createServer) throw new Error('An MCP request came without its principal.');
        return createServer();
      },
      { legacy: 'reject', keepAliveMs: services.settings.mcp.keepAliveSeconds * 1000 },
    );
  }

  async post(ctx: Context, endpoint: Endpoint, principal: Principal, body: unknown): Promise<void> {
    const { clock, settings } = this.services;
    dropNulls(body);
    // The response to initialize has the session id in a header, so no keep-alive may send the headers early.
    const isInitialize = [body].flat().some((message) => Object(message).method === 'initialize');
    const response = new PostResponse(ctx, clock, isInitialize ? undefined : settings.mcp.keepAliveSeconds);
    const post = { ctx, endpoint, principal, body, response };
    if (usesSessions(ctx, body)) return this.track(this.postInSession(post));
    const done = this.postStateless(post);
    // A subscription never finishes by itself, so a shutdown must end it and not wait for it.
    const isSubscription = Object(body).method === 'subscriptions/listen';
    return isSubscription ? this.streams.trackSubscription(principal, ctx.res, done) : this.track(done);
  }

  /** GET: the stream on which a session receives notifications. */
  async openStream(ctx: Context, endpoint: Endpoint, principal: Principal): Promise<void> {
    if (!needsSession(ctx, endpoint)) {
      ctx.set('Allow', 'POST');
      const message = 'POST to /mcp, or use /mcp/sse for the 2024 SSE transport. GET needs Mcp-Session-Id.';
      throw new SignoffError('method_not_allowed', message);
    }
    const session = await this.resumeSession(ctx, endpoint, principal);
    ctx.respond = false;
    this.streams.open(session, principal, ctx.res);
  }

  /** DELETE. */
  async endSession(ctx: Context, endpoint: Endpoint, principal: Principal): Promise<void> {
    await this.services.sessions.end(await this.resumeSession(ctx, endpoint, principal), principal);
    ctx.status = 204;
  }

  /** Tells the stateless clients that have subscribed that the list of tools has changed. */
  notifySubscribers(): void {
    this.statelessHandler.notify.toolsChanged();
  }

  close(): Promise<void> {
    return this.statelessHandler.close();
  }

  private async postStateless({ ctx, endpoint, principal, body, response }: Post): Promise<void> {
    const request = await toWebRequest(ctx.req, body, { signal: response.disconnectSignal() });
    // The SDK insists on these, and Signoff does not.
    request.headers.set('Accept', 'application/json, text/event-stream');
    request.headers.set('Content-Type', 'application/json');
    const tools = await endpoint.tools();
    const authInfo: AuthInfo = { token: '', clientId: principal.keyId, scopes: [] };
    this.serverFactories.set(authInfo, () =>
      this.dispatcher.createServer(tools, { principal, stream: response, isStateless: true }),
    );
    await response.forward(await this.statelessHandler.fetch(request, { authInfo, parsedBody: body }));
  }

  private async postInSession({ ctx, endpoint, principal, body, response }: Post): Promise<void> {
    const { dispatcher } = this;
    const messages = parseMessages(body);
    const initialize = findInitialize(messages);
    if (!initialize) assertKnownVersion(ctx.get('MCP-Protocol-Version'));
    if (initialize && messages.length > 1 && endpoint.scope.projectId)
      throw new SignoffError('invalid_arguments', 'Send initialize by itself, and not in a batch.');
    const hasSession = !initialize && needsSession(ctx, endpoint);
    const session = hasSession ? await this.resumeSession(ctx, endpoint, principal) : undefined;
    const tools = await endpoint.tools(session);
    if (session) await dispatcher.forwardToCalls(messages, session.id);
    const requester = { principal: principalIn(session, principal), stream: response, session };
    const responses = await dispatcher.answerRequests(messages, tools, requester);

    const isInitialized = initialize && responses.some((one) => 'result' in one && one.id === initialize.id);
    if (isInitialized && !ctx.headerSent) {
      const { sessions } = this.services;
      const { id } = await sessions.open(
        endpoint.scope,
        principal,
        initialize.params,
        tools.projectVersionId,
      );
      ctx.set('Mcp-Session-Id', id);
    }
    response.finish(responses, Array.isArray(body));
  }

  private resumeSession(ctx: Context, { scope }: Endpoint, principal: Principal): Promise<Session> {
    const id = ctx.get('Mcp-Session-Id');
    if (id) return this.services.sessions.resume(scope, id, principal);
    throw new SignoffError(
      'invalid_arguments',
      'The header Mcp-Session-Id is required. initialize returns it.',
    );
  }

  private track(work: Promise<void>): Promise<void> {
    this.inFlight.add(work);
    return work.finally(() => this.inFlight.delete(work));
  }
}

/** Whether a POST is of a revision before 2026-07-28. The stateless handler rejects one that is of neither kind. */
function usesSessions(ctx: Context, body: unknown): boolean {
  const header = (name: string): string | undefined => ctx.headers[name]?.toString();
  const { kind } = classifyInboundRequest({
    httpMethod: 'POST',
    protocolVersionHeader: header('mcp-protocol-version'),
    mcpMethodHeader: header('mcp-method'),
    mcpNameHeader: header('mcp-name'),
    body,
  });
  return kind === 'legacy';
}

/** A project's endpoint requires a session. On `/mcp` a client may do without. */
function needsSession(ctx: Context, { scope }: Endpoint): boolean {
  return !!scope.projectId || ctx.get('Mcp-Session-Id') !== '';
}

function assertKnownVersion(version: string): void {
  if (!version || SUPPORTED_PROTOCOL_VERSIONS.includes(version)) return;
  throw new SignoffError(
    'invalid_arguments',
    `MCP-Protocol-Version ${quote(version)} is unknown. Use one of ${SUPPORTED_PROTOCOL_VERSIONS.join(', ')}.`,
  );
}
