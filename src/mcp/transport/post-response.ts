import type { Context } from 'koa';

/** Without these a proxy buffers or compresses the stream, and the client hears nothing. */
export const STREAM_HEADERS = {
  'Content-Type': 'text/event-stream',
  'Cache-Control': 'no-cache, no-transform',
  'X-Accel-Buffering': 'no',
};

export const KEEP_ALIVE = ': keep-alive\n\n';

export function event(data: string, name = 'message'): string {
  return `event: ${name}\ndata: ${data}\n\n`;
}

/** The way to a client while its request is being answered. */
export interface Outlet {
  /** Whether anything can be sent ahead of the answer. */
  canStream: boolean;
  /** When the connection was lost, if it has been. */
  droppedAt?: number;
  send(message: object): void;
}

/** The answer to one POST. It is JSON, unless something must go ahead of it or it is slow: then it is a stream. */
export class Reply implements Outlet {
  readonly canStream: boolean;
  droppedAt?: number;
  private dropping?: AbortController;
  private readonly ticker?: NodeJS.Timeout;

  constructor(
    private readonly ctx: Context,
    keepAliveSeconds: number | undefined,
  ) {
    this.canStream = /text\/event-stream/i.test(ctx.get('Accept'));
    if (this.canStream && keepAliveSeconds)
      this.ticker = setInterval(() => this.write(KEEP_ALIVE), keepAliveSeconds * 1000);
    const closed = (): void => {
      clearInterval(this.ticker);
      if (ctx.res.writableFinished) return;
      this.droppedAt = Date.now();
      this.dropping?.abort();
    };
    if (ctx.res.destroyed) closed();
    else ctx.res.once('close', closed);
  }

  dropped(): AbortSignal {
    this.dropping ??= new AbortController();
    if (this.droppedAt) this.dropping.abort();
    return this.dropping.signal;
  }

  send(message: object): void {
    if (this.canStream) this.write(event(JSON.stringify(message)));
  }

  finish(answers: object[], isBatch: boolean): void {
    const { ctx } = this;
    clearInterval(this.ticker);
    if (ctx.headerSent || (answers.length > 0 && this.canStream && !ctx.accepts('json'))) {
      for (const answer of answers) this.send(answer);
      ctx.res.end();
    } else if (answers.length === 0) {
      accept(ctx);
    } else {
      ctx.body = isBatch ? answers : answers[0];
    }
  }

  /** Passes on what the SDK has answered, which is JSON or a stream of its own. */
  async forward(response: Response): Promise<void> {
    const { ctx } = this;
    clearInterval(this.ticker);
    if (response.headers.get('Content-Type')?.startsWith('text/event-stream')) {
      for await (const frame of response.body ?? []) this.write(frame);
      ctx.res.end();
      return;
    }
    const text = await response.text();
    if (ctx.headerSent) {
      ctx.res.end(event(text));
      return;
    }
    ctx.set(Object.fromEntries(response.headers));
    ctx.body = text || null;
    ctx.status = response.status;
  }

  private write(frame: string | Uint8Array): void {
    const { ctx } = this;
    if (ctx.res.writableEnded) return;
    ctx.respond = false;
    if (!ctx.headerSent) ctx.res.writeHead(200, STREAM_HEADERS);
    ctx.res.write(frame);
  }
}

/** The order matters: a null body alone would make Koa answer 204. */
export function accept(ctx: Context): void {
  ctx.body = null;
  ctx.status = 202;
}
