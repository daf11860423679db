import type { Context } from 'koa';
import { type Clock, every } from '../../base/clock.js';
import type { ResponseStream } from '../calls/call-channel.js';
import { KEEP_ALIVE, SSE_HEADERS, sseEvent } from './event-streams.js';

/**
 * The response to one POST of Streamable HTTP. It is plain JSON, and turns into an event stream only if a message
 * or a keep-alive must be sent before the result.
 */
export class PostResponse implements ResponseStream {
  readonly canStream: boolean;
  disconnectedAt?: number;
  private disconnection?: AbortController;
  private readonly stopKeepAlive?: () => void;

  constructor(
    private readonly ctx: Context,
    clock: Clock,
    keepAliveSeconds: number | undefined,
  ) {
    this.canStream = /text\/event-stream/i.test(ctx.get('Accept'));
    if (this.canStream && keepAliveSeconds)
      this.stopKeepAlive = every(clock, keepAliveSeconds * 1000, () => this.write(KEEP_ALIVE));
    const onClose = (): void => {
      this.stopKeepAlive?.();
      if (ctx.res.writableFinished) return;
      this.disconnectedAt = clock.now();
      this.disconnection?.abort();
    };
    if (ctx.res.destroyed) onClose();
    else ctx.res.once('close', onClose);
  }

  /** Aborted when the connection is lost. */
  disconnectSignal(): AbortSignal {
    this.disconnection ??= new AbortController();
    if (this.disconnectedAt) this.disconnection.abort();
    return this.disconnection.signal;
  }

  send(message: object): void {
    if (this.canStream) this.write(sseEvent(JSON.stringify(message)));
  }

  finish(responses: object[], isBatch: boolean): void {
    const { ctx } = this;
    this.stopKeepAlive?.();
    if (ctx.headerSent || (responses.length > 0 && this.canStream && !ctx.accepts('json'))) {
      for (const response of responses) this.send(response);
      ctx.res.end();
    } else if (responses.length === 0) {
      respondAccepted(ctx);
    } else {
      ctx.body = isBatch ? responses : responses[0];
    }
  }

  /** Finishes with a response of the SDK's, which is JSON or an event stream of its own. */
  async forward(response: Response): Promise<void> {
    const { ctx } = this;
    this.stopKeepAlive?.();
    if (response.headers.get('Content-Type')?.startsWith('text/event-stream')) {
      for await (const chunk of response.body ?? []) this.write(chunk);
      ctx.res.end();
      return;
    }
    const text = await response.text();
    if (ctx.headerSent) {
      ctx.res.end(sseEvent(text));
      return;
    }
    ctx.set(Object.fromEntries(response.headers));
    ctx.body = text || null;
    ctx.status = response.status;
  }

  private write(chunk: string | Uint8Array): void {
    const { ctx } = this;
    if (ctx.res.writableEnded) return;
    ctx.respond = false;
    if (!ctx.headerSent) ctx.res.writeHead(200, SSE_HEADERS);
    ctx.res.write(chunk);
  }
}

/** The status is set last, because Koa changes it to 204 when the body is set to null. */
export function respondAccepted(ctx: Context): void {
  ctx.body = null;
  ctx.status = 202;
}
