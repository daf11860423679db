import type { ServerResponse } from 'node:http';
import type { Principal } from '../../access/principal.js';
import { every } from '../../base/clock.js';
import { messageOf, SignoffError } from '../../base/errors.js';
import { retryDuringOutage } from '../../base/waiting.js';
import type { Sql } from '../../db/database.js';
import type { McpServices } from '../services.js';
import { messageTopic, storeMessage, takeMessages } from './session-messages.js';
import { principalIn, type Session, sessionEndTopic } from './sessions.js';

/** Without these, a proxy buffers or compresses the stream, and the client receives nothing. */
export const SSE_HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-cache, no-transform',
  'X-Accel-Buffering': 'no',
};

export const KEEP_ALIVE = ': keep-alive\n\n';
const STREAM_ADDRESS = 'stream';

export function sseEvent(data: string, name = 'message'): string {
  return `event: ${name}\ndata: ${data}\n\n`;
}

interface SessionStream {
  session: Session;
  response: ServerResponse;
  principal: Principal;
}

/** The long-lived event streams that are open on this replica. It closes each when its session or credential ends. */
export class EventStreams {
  private readonly bySession = new Map<string, SessionStream>();
  /** The `subscriptions/listen` streams of 2026-07-28, which have no session. The SDK writes to them. */
  private readonly subscriptions = new Map<ServerResponse, Principal>();
  private readonly stopKeepAlive: () => void;
  private isStopped = false;

  constructor(private readonly services: McpServices) {
    const keepAliveMs = services.settings.mcp.keepAliveSeconds * 1000;
    this.stopKeepAlive = every(services.clock, keepAliveMs, () => this.inBackground(this.keepAlive()));
  }

  /** Makes `response` the session's one stream. A client that opens a second has lost the first, so that is closed. */
  open(session: Session, caller: Principal, response: ServerResponse, onClose?: () => Promise<void>): void {
    if (this.isStopped) throw new SignoffError('unavailable', 'The server is shutting down. Try again.');
    const { notifications } = this.services;
    const { id } = session;
    this.close(id);
    this.bySession.set(id, { session, response, principal: principalIn(session, caller) });
    response.writeHead(200, SSE_HEADERS).flushHeaders();
    const listeners = [
      notifications.on(messageTopic(id), () => this.inBackground(this.deliverStored(id))),
      notifications.on(sessionEndTopic(id), (wasSent) => wasSent && this.close(id)),
    ];
    const release = (): void => {
      for (const stopListening of listeners) stopListening();
      if (this.bySession.get(id)?.response !== response) return;
      this.bySession.delete(id);
      if (onClose) this.inBackground(onClose());
    };
    if (response.socket?.destroyed ?? true) release();
    else response.on('close', release);
  }

  /** Tracks a subscription until it is `done`, in order to end it if its credential lapses or the server stops. */
  async trackSubscription(
    principal: Principal,
    response: ServerResponse,
    done: Promise<void>,
  ): Promise<void> {
    this.subscriptions.set(response, principal);
    await done.finally(() => this.subscriptions.delete(response));
  }

  /**
   * Sends a message on a session's stream, on whichever replica that is open, once the `previous` one has gone. It
   * retries through a database outage, because the request was accepted and the client will not send it again.
   */
  async send(sessionId: string, message: object, previous: Promise<void>): Promise<void> {
    // An outage is measured in real time, and not by the injected clock.
    const since = Date.now();
    await previous;
    const stream = this.bySession.get(sessionId);
    const store = (): Promise<void> =>
      storeMessage(this.services.database, sessionId, STREAM_ADDRESS, message);
    if (stream) stream.response.write(sseEvent(JSON.stringify(message)));
    else await retryDuringOutage(store, this.isOutage, since);
  }

  /** Sends to the sessions of `/mcp` only, since the tools of a project's session never change. */
  broadcast(message: object): void {
    for (const { session, response } of this.bySession.values()) {
      if (!session.projectId) response.write(sseEvent(JSON.stringify(message)));
    }
  }

  stop(): void {
    this.isStopped = true;
    this.stopKeepAlive();
    for (const id of [...this.bySession.keys()]) this.close(id);
    for (const subscription of this.subscriptions.keys()) subscription.end();
  }

  private close(sessionId: string): void {
    this.bySession.get(sessionId)?.response.end();
    this.bySession.delete(sessionId);
  }

  /** The deletion commits only after the messages are written, so a failure may repeat a message but loses none. */
  private deliverStored(sessionId: string): Promise<void> {
    const deliver = async (tx: Sql): Promise<void> => {
      for (const message of await takeMessages(tx, sessionId, STREAM_ADDRESS))
        this.bySession.get(sessionId)?.response.write(sseEvent(message));
    };
    return retryDuringOutage(() => this.services.database.transaction(deliver), this.isOutage);
  }

  private readonly isOutage = (error: unknown): boolean =>
    error instanceof SignoffError && error.code === 'unavailable' && !this.isStopped;

  /** Sends an SSE comment so that proxies keep each stream open, and closes the streams that are no longer valid. */
  private async keepAlive(): Promise<void> {
    for (const { response } of this.bySession.values()) response.write(KEEP_ALIVE);
    await this.closeLapsed();
    const ids = [...this.bySession.keys()];
    if (ids.length === 0) return;
    const alive = new Set(await this.services.sessions.keepAlive(ids));
    for (const id of ids) if (!alive.has(id)) this.close(id);
  }

  private async closeLapsed(): Promise<void> {
    const principals = [
      ...[...this.bySession.values()].map(({ principal }) => principal),
      ...this.subscriptions.values(),
    ];
    if (principals.length === 0) return;
    const lapsed = await this.services.authenticator.lapsedAmong(principals);
    for (const [id, { principal }] of this.bySession) if (lapsed.has(principal)) this.close(id);
    for (const [response, principal] of this.subscriptions) if (lapsed.has(principal)) response.end();
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) =>
      this.services.logger.warn({ cause: messageOf(error) }, 'an MCP stream could not be served'),
    );
  }
}
