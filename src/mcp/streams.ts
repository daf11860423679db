import type { ServerResponse } from 'node:http';
import type { Logger } from 'pino';
import { messageOf } from '../base/errors.js';
import type { Database } from '../db/database.js';
import type { Sessions } from './sessions.js';

const CHANNEL = 'signoff_mcp';

/** Without these a proxy buffers or compresses the stream, and the client hears nothing. */
export const STREAM_HEADERS = { 'Cache-Control': 'no-cache, no-transform', 'X-Accel-Buffering': 'no' };

export function event(data: string, name = 'message'): string {
  return `event: ${name}\ndata: ${data}\n\n`;
}

/** The event streams that this replica holds, by session. A message for one held elsewhere goes through a table. */
export class Streams {
  private readonly held = new Map<string, ServerResponse>();
  private ticker?: NodeJS.Timeout;

  constructor(
    private readonly database: Database,
    private readonly sessions: Sessions,
    private readonly logger: Logger,
  ) {}

  async start(keepAliveSeconds: number): Promise<void> {
    this.ticker = setInterval(() => this.inBackground(this.tick()), keepAliveSeconds * 1000).unref();
    await this.database.listen(CHANNEL, {
      notified: (id) => this.inBackground(this.collect(this.held.has(id) ? [id] : [])),
      reconnected: () => this.inBackground(this.collect([...this.held.keys()])),
    });
  }

  /** A session has one stream. A client that opens another has lost the first. */
  hold(id: string, response: ServerResponse, onClose?: () => Promise<void>): void {
    this.close(id);
    this.held.set(id, response);
    response.writeHead(200, { 'Content-Type': 'text/event-stream', ...STREAM_HEADERS }).flushHeaders();
    const release = (): void => {
      if (this.held.get(id) !== response) return;
      this.held.delete(id);
      if (onClose) this.inBackground(onClose());
    };
    if (response.socket?.destroyed ?? true) release();
    else response.on('close', release);
  }

  async send(id: string, message: object): Promise<void> {
    const text = JSON.stringify(message);
    if (this.held.has(id)) {
      this.held.get(id)?.write(event(text));
      return;
    }
    // NOTIFY carries 8,000 bytes at most, so it names the session and the table holds the message.
    await this.database.query(
      `with saved as (
         insert into signoff.mcp_messages (session_id, message) select id, $2 from signoff.mcp_sessions where id = $1
       ) select pg_notify('${CHANNEL}', $1)`,
      [id, text],
    );
  }

  broadcast(message: object): void {
    for (const response of this.held.values()) response.write(event(JSON.stringify(message)));
  }

  close(id: string): void {
    this.held.get(id)?.end();
    this.held.delete(id);
  }

  stop(): void {
    clearInterval(this.ticker);
    for (const id of [...this.held.keys()]) this.close(id);
  }

  private async collect(ids: string[]): Promise<void> {
    if (ids.length === 0) return;
    const rows = await this.database.query<{ id: number; session: string; message: string }>(
      'delete from signoff.mcp_messages where session_id = any($1) returning id, session_id as session, message',
      [ids],
    );
    for (const { session, message } of rows.sort((a, b) => a.id - b.id))
      this.held.get(session)?.write(event(message));
  }

  /** Sends a comment, so that proxies keep each stream open, and closes those whose session or key is gone. */
  private async tick(): Promise<void> {
    const ids = [...this.held.keys()];
    if (ids.length === 0) return;
    for (const response of this.held.values()) response.write(': keep-alive\n\n');
    const living = new Set(await this.sessions.keepAlive(ids));
    for (const id of ids.filter((held) => !living.has(held))) this.close(id);
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error: unknown) =>
      this.logger.warn({ cause: messageOf(error) }, 'an MCP stream could not be served'),
    );
  }
}
