import type { RouterMiddleware } from '@koa/router';
import { SIGN_IN_HOURS, signIn, signOut } from '../access/credentials/sign-in.js';
import { SignoffError } from '../base/errors.js';
import type { Settings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import { type HttpContext, isMcpPath, type RequestState } from './context.js';
import { prefixOf } from './paths.js';

const COOKIE = 'signoff_session';
const CONSOLE_HEADER = 'X-Signoff-Console';

export function isFromConsole(ctx: HttpContext): boolean {
  return !isMcpPath(ctx.path) && ctx.get(CONSOLE_HEADER) !== '';
}

export function hasCookie(ctx: HttpContext): boolean {
  return !isMcpPath(ctx.path) && !!ctx.cookies.get(COOKIE);
}

/**
 * The token of a sign-in. SameSite keeps other sites from sending it, but not a sibling host or port. Those
 * cannot add a header to a request with cookies, since no CORS answer of ours allows credentials.
 */
export function cookieOf(ctx: HttpContext): string | undefined {
  const token = isMcpPath(ctx.path) ? undefined : ctx.cookies.get(COOKIE);
  if (!token || ['GET', 'HEAD'].includes(ctx.method) || isFromConsole(ctx)) return token;
  throw new SignoffError(
    'forbidden',
    `A write with the console's cookie needs the header ${CONSOLE_HEADER}.`,
  );
}

export function signInEndpoints(
  database: Database,
  { apiKey, publicUrl }: Settings,
): Record<'signIn' | 'signOut', RouterMiddleware<RequestState>> {
  const setCookie = (ctx: HttpContext, token: string, seconds: number): void => {
    // Koa's own writer refuses a Secure cookie where a proxy that it is not told to trust provides HTTPS.
    const secure = ctx.secure || publicUrl?.startsWith('https:') ? '; Secure' : '';
    const path = prefixOf(publicUrl) || '/';
    ctx.set(
      'Set-Cookie',
      `${COOKIE}=${token}; Path=${path}; Max-Age=${seconds}; HttpOnly; SameSite=Strict${secure}`,
    );
    ctx.status = 204;
  };
  return {
    async signIn(ctx) {
      const token = await database.transaction((tx) => signIn(tx, ctx.state.principal, apiKey));
      setCookie(ctx, token, SIGN_IN_HOURS * 3600);
    },
    async signOut(ctx) {
      const token = cookieOf(ctx);
      if (token) await signOut(database, token, apiKey);
      setCookie(ctx, '', 0);
    },
  };
}
