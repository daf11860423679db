import type { ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import type { Authenticator } from '../../access/authenticator.js';
import type { Principal } from '../../access/principal.js';
import { messageOf, SignoffError } from '../../base/errors.js';
import { retryDuringOutage } from '../../base/waiting.js';
import type { Sql } from '../../db/database.js';
import type { Notifications } from '../../db/notifications.js';
import { event, KEEP_ALIVE, STREAM_HEADERS } from './post-response.js';
import { collect, mailTopic, post } from './session-messages.js';
import { endTopic, principalIn, type Session, type Sessions } from './sessions.js';

const ADDRESS = 'stream';

/** The event streams that this replica holds, by session. A message for one held elsewhere goes by mail. */
export class Streams {
  private readonly held = new Map<
    string,
    { session: Session; response: ServerResponse; principal: Principal }
  >();
  /** The streams of 2026-07-28, which have no session. The SDK writes to them. */
  private readonly subscriptions = new Map<ServerResponse, Principal>();
  private readonly ticker: NodeJS.Timeout;
  private isStopped = false;

  constructor(
    private readonly sql: Sql,
    private readonly bell: Notifications,
    private readonly sessions: Sessions,
    private readonly authenticator: Authenticator,
    keepAliveSeconds: number,
    private readonly logger: Logger,
  ) {
    this.ticker = setInterval(() => this.inBackground(this.tick()), keepAliveSeconds * 1000).unref();
  }

  /** A session has one stream. A client that opens another has lost the first. */
  hold(session: Session, caller: Principal, response: ServerResponse, onClose?: () => Promise<void>): void {
    if (this.isStopped) throw new SignoffError('unavailable', 'The server is shutting down. Try again.');
    const { id } = session;
    this.close(id);
    this.held.set(id, { session, response, principal: principalIn(session, caller) });
    response.writeHead(200, STREAM_HEADERS).flushHeaders();
    const stops = [
      this.bell.on(mailTopic(id), () => this.inBackground(this.deliver(id))),
      this.bell.on(endTopic(id), (rung) => rung && this.close(id)),
    ];
    const release = (): void => {
      for (const stop of stops) stop();
      if (this.held.get(id)?.response !== response) return;
      this.held.delete(id);
      if (onClose) this.inBackground(onClose());
    };
    if (response.socket?.destroyed ?? true) release();
    else response.on('close', release);
  }

  /** Ends a subscription when its key lapses or the server stops, unless it is `done` before. */
  async subscribe(principal: Principal, response: ServerResponse, done: Promise<void>): Promise<void> {
    this.subscriptions.set(response, principal);
    await done.finally(() => this.subscriptions.delete(response));
  }

  /** Follows the messages `before` it. Its request has been accepted, so the client cannot be told to try again. */
  async send(id: string, message: object, before: Promise<void>): Promise<void> {
    const since = Date.now();
    await before;
    const stream = this.held.get(id);
    if (stream) stream.response.write(event(JSON.stringify(message)));
    else await retryDuringOutage(() => post(this.sql, id, ADDRESS, message), this.isOutage, since);
  }

  /** To the sessions of `/mcp`. Those of a project keep their tools. */
  broadcast(message: object): void {
    for (const { session, response } of this.held.values()) {
      if (!session.projectId) response.write(event(JSON.stringify(message)));
    }
  }

  stop(): void {
    this.isStopped = true;
    clearInterval(this.ticker);
    for (const id of [...this.held.keys()]) this.close(id);
    for (const subscription of this.subscriptions.keys()) subscription.end();
  }

  private close(id: string): void {
    this.held.get(id)?.response.end();
    this.held.delete(id);
  }

  /** Mail is gone only once it has been written to the stream, so a fault may repeat a message but loses none. */
  private deliver(id: string): Promise<void> {
    const write = async (tx: Sql): Promise<void> => {
      for (const message of await collect(tx, id, ADDRESS)) this.held.get(id)?.response.write(event(message));
    };
    return retryDuringOutage(() => this.sql.transaction(write), this.isOutage);
  }

  private readonly isOutage = (error: unknown): boolean =>
    error instanceof SignoffError && error.code === 'unavailable' && !this.isStopped;

  /** Sends a comment, so that proxies keep each stream open, and closes those whose session, key or user is gone. */
  private async tick(): Promise<void> {
    for (const { response } of this.held.values()) response.write(KEEP_ALIVE);
    await this.closeLapsed();
    const ids = [...this.held.keys()];
    if (ids.length === 0) return;
    const living = new Set(await this.sessions.keepAlive(ids));
    for (const id of ids.filter((held) => !living.has(held))) this.close(id);
  }

  private async closeLapsed(): Promise<void> {
    const principals = [
      ...[...this.held.values()].map(({ principal }) => principal),
      ...this.subscriptions.values(),
    ];
    if (principals.length === 0) return;
    const lapsed = await this.authenticator.lapsedAmong(principals);
    for (const [id, { principal }] of this.held) if (lapsed.has(principal)) this.close(id);
    for (const [response, principal] of this.subscriptions) if (lapsed.has(principal)) response.end();
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) =>
      this.logger.warn({ cause: messageOf(error) }, 'an MCP stream could not be served'),
    );
  }
}
