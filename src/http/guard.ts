import type { Middleware } from 'koa';
import ratelimit from 'koa-ratelimit';
import type { Directory } from '../access/directory.js';
import { administrator, authenticate, isSameKey } from '../access/keys.js';
import { actingAs, type Principal } from '../access/principal.js';
import { signedIn } from '../access/sign-ins.js';
import { SignoffError } from '../base/errors.js';
import { LONGEST_ID } from '../base/limits.js';
import { decodeText } from '../base/text.js';
import type { Settings } from '../config/settings.js';
import type { Sql } from '../db/database.js';
import { cookieOf, isFromConsole } from './cookie.js';
import type { HttpContext, State } from './state.js';

const MOST_WINDOWS = 100_000;

/** The limiter insists on a Map and never removes from it. This one forgets its oldest entry when full. */
class BoundedMap<Key, Value> extends Map<Key, Value> {
  override set(key: Key, value: Value): this {
    this.delete(key);
    for (const oldest of this.keys()) {
      if (this.size < MOST_WINDOWS) break;
      this.delete(oldest);
    }
    return super.set(key, value);
  }
}

/**
 * What stands before every route that needs a key: the rate limit, the key, and the user that a header fixes.
 * `localKey` is an administrator's key for the commands of this machine, which no rate limit applies to.
 */
export function guards(
  database: Sql,
  directory: Directory,
  { apiKey, rateLimit }: Settings,
  localKey: string,
): Record<'anyKey' | 'bearer', Middleware<State>> {
  const limiter = ratelimit({
    driver: 'memory',
    db: new BoundedMap(),
    max: rateLimit.permitLimit,
    duration: rateLimit.windowMinutes * 60_000,
    id: ({ state: { principal }, ip }) =>
      principal ? `key ${principal.keyId} ${principal.userId}` : `ip ${ip}`,
  });
  const count = async (ctx: HttpContext): Promise<void> => {
    if (rateLimit.permitLimit === 0) return;
    await limiter(ctx, async () => {});
    if (ctx.status !== 429) return;
    // The limiter rounds down, and so would say 0 through the last second.
    const retryAfter = Number(ctx.response.get('Retry-After')) + 1;
    const limit = `${rateLimit.permitLimit} requests in ${rateLimit.windowMinutes} min (rateLimit.permitLimit)`;
    throw new SignoffError('rate_limited', `Over the limit of ${limit}. Try again in ${retryAfter} s.`, {
      retryAfter,
    });
  };

  const guard =
    (identify: (ctx: HttpContext) => Promise<Principal>): Middleware<State> =>
    async (ctx, next) => {
      const isLocal = isSameKey(bearerOf(ctx) ?? '', localKey);
      if (rateLimit.by === 'ip' && !isLocal) await count(ctx);
      try {
        const holder = isLocal ? administrator('admin') : await identify(ctx);
        const via = isFromConsole(ctx) ? 'console' : undefined;
        ctx.state.principal = pinned(
          { ...holder, via, traceId: ctx.state.traceId },
          ctx.headers['x-signoff-user']?.toString(),
        );
      } finally {
        // A request with a bad key has no principal, and counts against its address.
        if (rateLimit.by === 'key' && !isLocal) await count(ctx);
      }
      ctx.state.principal = await directory.requireActive(ctx.state.principal);
      await next();
    };

  return {
    anyKey: guard((ctx) => {
      const key = ctx.get('X-Api-Key') || bearerOf(ctx);
      const token = apiKey && !key ? cookieOf(ctx) : undefined;
      return apiKey && token ? signedIn(database, token, apiKey) : authenticate(database, key, apiKey);
    }),
    // With an administrator key to compare with, there is no development mode.
    bearer: guard((ctx) => authenticate(database, demandBearer(ctx), apiKey || localKey)),
  };
}

function bearerOf(ctx: HttpContext): string | undefined {
  return ctx.get('Authorization').match(/^Bearer +(.+)$/i)?.[1];
}

function demandBearer(ctx: HttpContext): string {
  const key = bearerOf(ctx);
  if (key) return key;
  const message =
    'This route needs a key, as Authorization: Bearer. "signoff keys create USER --project ID" makes one.';
  throw new SignoffError('unauthorized', message);
}

/** A header holds UTF-8, as it is or percent-encoded. Undefined if it holds anything else. */
function headerText(header: string): string | undefined {
  const bytes = header.replace(/%([\da-f]{2})/gi, (_, hex: string) =>
    String.fromCharCode(Number(`0x${hex}`)),
  );
  try {
    return decodeText(Buffer.from(bytes, 'latin1'));
  } catch {
    return undefined;
  }
}

/** An empty header comes from a host that meant to fix the user, and must not leave the choice to its model. */
function pinned(principal: Principal, header: string | undefined): Principal {
  if (header === undefined) return principal;
  const userId = headerText(header);
  if (!userId || userId.length > LONGEST_ID || userId.includes('\0')) {
    throw new SignoffError(
      'invalid_arguments',
      `X-Signoff-User must be a user id of 1 to ${LONGEST_ID} characters, in UTF-8.`,
    );
  }
  return { ...actingAs(principal, userId), pinned: true };
}
