import type { Router } from '@koa/router';
import type { Middleware } from 'koa';
import type { RequestState } from './context.js';

/** The path of the public URL, with no slash at its end. */
export function prefixOf(publicUrl: string | undefined): string {
  return publicUrl ? new URL(publicUrl).pathname.replace(/\/+$/, '') : '';
}

/** A proxy may take the prefix off or leave it on. It is taken off here unless the path is a route as it is. */
export function withoutPrefix(prefix: string, router: Router<RequestState>): Middleware<RequestState> {
  return (ctx, next) => {
    if (router.match(ctx.path, ctx.method).path.length > 0) return next();
    // The console's addresses are relative, and so need the slash.
    if (ctx.path === prefix) return ctx.redirect(`${prefix}/`);
    if (ctx.path.startsWith(`${prefix}/`)) ctx.path = ctx.path.slice(prefix.length);
    return next();
  };
}
