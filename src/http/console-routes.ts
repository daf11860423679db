import { readFile } from 'node:fs/promises';
import { send } from '@koa/send';
import type { Endpoints as Routes } from '../../generated/routes.js';
import {
  SIGN_IN_COOKIE,
  SIGN_IN_HOURS,
  signIn,
  signInTokenOf,
  signOut,
} from '../access/credentials/sign-in.js';
import { SignoffError } from '../base/errors.js';
import { packagePath } from '../base/package.js';
import type { Settings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import { authRequestOf } from './authentication.js';
import type { HttpContext, RequestState } from './context.js';
import { prefixOf } from './paths.js';

const CONSOLE_FOLDER = packagePath('dist/console');
const YEAR_MS = 365 * 86_400_000;
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** The console's pages and assets, the OpenAPI document that its reference shows, and signing in and out. */
export function consoleRoutes(
  database: Database,
  { apiKey, publicUrl }: Settings,
  baseUrl: () => string,
): Pick<Routes<RequestState>, 'getConsole' | 'getDocs' | 'getAsset' | 'getSpec' | 'signIn' | 'signOut'> {
  const respondWithCookie = (ctx: HttpContext, token: string, seconds: number): void => {
    // `ctx.cookies.set` refuses a Secure cookie when HTTPS ends at a proxy that Koa is not told to trust.
    const secure = ctx.secure || publicUrl?.startsWith('https:') ? '; Secure' : '';
    const path = prefixOf(publicUrl) || '/';
    ctx.set(
      'Set-Cookie',
      `${SIGN_IN_COOKIE}=${token}; Path=${path}; Max-Age=${seconds}; HttpOnly; SameSite=Strict${secure}`,
    );
    ctx.status = 204;
  };
  return {
    getConsole: (ctx) => servePage(ctx, 'index'),
    getDocs: (ctx) => servePage(ctx, 'docs'),
    getAsset: (ctx) => serveAsset(ctx, ctx.params.name ?? ''),
    async getSpec(ctx) {
      const document = await readFile(packagePath('generated/openapi.json'), 'utf8');
      ctx.body = { ...JSON.parse(document), servers: [{ url: baseUrl() }] };
    },
    async signIn(ctx) {
      const token = await database.transaction((tx) => signIn(tx, ctx.state.principal, apiKey));
      respondWithCookie(ctx, token, SIGN_IN_HOURS * 3600);
    },
    async signOut(ctx) {
      const token = signInTokenOf(authRequestOf(ctx, 'anyKey'));
      if (token) await signOut(database, token, apiKey);
      respondWithCookie(ctx, '', 0);
    },
  };
}

/** Serves one of the console's built pages. They contain no data, so they need no key. */
export async function servePage(
  ctx: HttpContext,
  name: 'index' | 'docs' | 'upload' | 'link-ended',
): Promise<void> {
  // A page loads its assets by relative URLs, which a trailing slash would break.
  const slashed = ctx.path.match(/([^/]+)\/$/)?.[1];
  if (slashed) return ctx.redirect(`../${slashed}${ctx.search}`);
  ctx.set({ 'Content-Security-Policy': CONTENT_SECURITY_POLICY, 'Referrer-Policy': 'same-origin' });
  ctx.body = await readFile(`${CONSOLE_FOLDER}/${name}.html`, 'utf8');
}

/** An asset's name contains a hash of its content, so it can be cached for good. */
async function serveAsset(ctx: HttpContext, name: string): Promise<void> {
  ctx.remove('Cache-Control');
  await send(ctx, name, { root: `${CONSOLE_FOLDER}/assets`, immutable: true, maxage: YEAR_MS }).catch(() => {
    throw new SignoffError('not_found', 'The console has no such file. Reload the page.');
  });
}
