import { readFile } from 'node:fs/promises';
import { send } from '@koa/send';
import { SignoffError } from '../base/errors.js';
import { packagePath } from '../base/package.js';
import type { HttpContext } from './context.js';

const BUILT = packagePath('dist/console');
const YEAR_MS = 365 * 86_400_000;
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
].join('; ');

/** One of the console's built pages. They hold no data, and so need no key. */
export async function servePage(
  ctx: HttpContext,
  name: 'index' | 'docs' | 'upload' | 'spent',
): Promise<void> {
  // A page finds its files by relative addresses, which a slash after its name would shift.
  const slashed = ctx.path.match(/([^/]+)\/$/)?.[1];
  if (slashed) return ctx.redirect(`../${slashed}${ctx.search}`);
  ctx.set({ 'Content-Security-Policy': POLICY, 'Referrer-Policy': 'same-origin' });
  ctx.body = await readFile(`${BUILT}/${name}.html`, 'utf8');
}

/** The name of each holds a hash of its content. */
export async function serveAsset(ctx: HttpContext, name: string): Promise<void> {
  ctx.remove('Cache-Control');
  await send(ctx, name, { root: `${BUILT}/assets`, immutable: true, maxage: YEAR_MS }).catch(() => {
    throw new SignoffError('not_found', 'The console has no such file. Reload the page.');
  });
}
