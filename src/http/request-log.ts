import { randomUUID } from 'node:crypto';
import type { Middleware } from 'koa';
import type { Logger } from 'pino';
import type { Metrics } from '../base/metrics.js';
import type { RequestState } from './context.js';
import { isMcpPath } from './paths.js';

const VALID_REQUEST_ID = /^[\w.:=+/-]{1,128}$/;
const QUIET_PATHS = /^\/(health|ready|metrics|assets\/.*)$/;

/**
 * Gives each request a trace id, from `X-Request-Id` if that is valid, and then logs the request and records its
 * duration.
 */
export function requestLog(
  logger: Logger,
  metrics: Metrics,
): Middleware<RequestState, { routerPath?: string }> {
  return async (ctx, next) => {
    const started = performance.now();
    const given = ctx.get('X-Request-Id');
    const traceId = VALID_REQUEST_ID.test(given) ? given : randomUUID();
    ctx.state.traceId = traceId;
    ctx.set({ 'X-Request-Id': traceId, 'Cache-Control': 'no-store', 'X-Content-Type-Options': 'nosniff' });
    await next();

    const ms = performance.now() - started;
    // Only the path is logged: a query may hold a session id, and headers hold keys.
    const { method, path, status } = ctx;
    const level = status < 400 && (QUIET_PATHS.test(path) || isMcpPath(path)) ? 'debug' : 'info';
    const keyId = ctx.state.principal?.keyId;
    logger[level]({ method, path, status, keyId, traceId, ms: Math.round(ms) }, 'request');
    metrics.requests.observe({ route: ctx.routerPath ?? 'none', method, status }, ms / 1000);
  };
}
