import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { waitAtMost } from '../base/waiting.js';
import type { App } from './app.js';
import { DRAIN_MS } from './listener.js';
import type { HostContext, HostMiddleware } from './middleware-types.js';
import { adoptBody } from './request-body.js';

/**
 * Signoff inside another Koa app. Its own app answers on the bare request, so that the two share no state,
 * error handling or proxy setting.
 */
export class Mount {
  private readonly answering = new Set<ServerResponse>();

  constructor(private readonly app: App) {}

  /** Takes all that is below `prefix`. With none, it takes Signoff's own routes and passes the rest on. */
  middleware(prefix: string): HostMiddleware {
    return async (ctx, next) => {
      const isOurs = prefix ? `${ctx.path}/`.startsWith(`${prefix}/`) : this.app.hasRoute(ctx.path);
      if (!isOurs) return next();
      // The console's addresses are relative, and so need a slash in the path that the browser asked for.
      const unslashed = ctx.originalUrl.match(/^[^?]*\/([^/?]+)(?:\?|$)/)?.[1];
      if (unslashed && [prefix, `${prefix}/`].includes(ctx.path))
        return ctx.redirect(`./${unslashed}/${ctx.search}`);
      return this.serve(ctx, prefix);
    };
  }

  /** Refuses new requests, lets those in flight finish, and then cuts the rest. The host's listener is its own. */
  async drain(): Promise<void> {
    this.app.refuse();
    const open = [...this.answering];
    await waitAtMost(DRAIN_MS, Promise.allSettled(open.map((response) => once(response, 'close'))));
    for (const response of open) if (this.answering.has(response)) response.destroy();
  }

  private async serve(ctx: HostContext, prefix: string): Promise<void> {
    const { req, res } = ctx;
    ctx.respond = false;
    // The client may have left while the host's middleware worked, and then no event is to come.
    if (res.destroyed) return;
    this.answering.add(res.once('close', () => this.answering.delete(res)));
    if (isRead(req)) adoptBody(req, ctx.request);
    const { url } = req;
    req.url = ctx.path.slice(prefix.length) + ctx.search;
    try {
      await this.app.handle(req, res);
    } finally {
      req.url = url;
    }
  }
}

function isRead(request: IncomingMessage): boolean {
  return request.readableEnded || request.readableDidRead;
}
