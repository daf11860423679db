import type { Middleware } from 'koa';
import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import type { Settings } from '../config/settings.js';
import { type HttpContext, isMcpPath, type RequestState } from './context.js';

const FORWARDING = /^(forwarded|via|x-real-ip|x-forwarded-.*)$/;

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d{1,3}){3}|::1|\[::1\])$/i.test(hostname);
}

/** With no key to stop them, a web page that rebinds its name, or a proxy, would let strangers in. */
export function developmentOnly(): Middleware<RequestState> {
  return (ctx, next) => {
    const forwarding = Object.keys(ctx.headers).find((name) => FORWARDING.test(name));
    const isForeign = !isLoopback(ctx.get('Host').replace(/:\d+$/, ''));
    if (!forwarding && !isForeign) return next();
    const cause = forwarding ? `the header ${forwarding}` : `the Host ${quote(ctx.get('Host'))}`;
    throw new SignoffError(
      'forbidden',
      `Development mode serves only this machine, and refuses ${cause}. Set MCP_API_KEY.`,
    );
  };
}

/** Refuses a foreign `Origin`, and lets a listed one call from a browser. */
export function origins({ allowedOrigins, publicUrl }: Settings): Middleware<RequestState> {
  const allowed = [...allowedOrigins, publicUrl ?? []].flat().map((url) => new URL(url).origin);
  return (ctx, next) => {
    const origin = ctx.get('Origin');
    if (!origin || isOwn(ctx, origin)) return next();
    if (!allowed.includes(origin)) {
      throw new SignoffError(
        'forbidden',
        `The Origin ${quote(origin)} is not allowed. List it under allowedOrigins in server.yaml.`,
      );
    }
    ctx.vary('Origin');
    ctx.set('Access-Control-Allow-Origin', origin);
    ctx.set('Access-Control-Expose-Headers', 'Mcp-Session-Id, Retry-After, WWW-Authenticate, X-Request-Id');
    if (ctx.method !== 'OPTIONS') return next();
    ctx.set('Access-Control-Allow-Methods', 'GET, POST, PUT, DELETE');
    ctx.set('Access-Control-Allow-Headers', ctx.get('Access-Control-Request-Headers'));
    ctx.status = 204;
    return undefined;
  };
}

/** A rebound name matches its own Host too, so on MCP paths that is enough only for loopback. */
function isOwn(ctx: HttpContext, origin: string): boolean {
  const url = URL.canParse(origin) ? new URL(origin) : undefined;
  return !!url && url.host === ctx.host && (isLoopback(url.hostname) || !isMcpPath(ctx.path));
}
