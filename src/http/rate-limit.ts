import ratelimit from 'koa-ratelimit';
import { SignoffError } from '../base/errors.js';
import type { Settings } from '../config/settings.js';
import type { HttpContext } from './context.js';

const MOST_WINDOWS = 100_000;

/** Counts a request against the budget that `id` names, and throws if that is used up. */
export type Budget = (ctx: HttpContext, id: string) => Promise<void>;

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

/** The console polls, and makes several requests for one click, so it does not share the budget of keys. */
export function budgets({
  permitLimit,
  windowMinutes,
  consolePerMinute,
}: Settings['rateLimit']): Record<'keys' | 'console', Budget> {
  return {
    keys: budget(permitLimit, windowMinutes, 'permitLimit'),
    console: budget(permitLimit === 0 ? 0 : consolePerMinute, 1, 'consolePerMinute'),
  };
}

function budget(max: number, minutes: number, setting: string): Budget {
  if (max === 0) return async () => {};
  const ids = new WeakMap<object, string>();
  const limiter = ratelimit({
    driver: 'memory',
    db: new BoundedMap(),
    max,
    duration: minutes * 60_000,
    id: (ctx) => ids.get(ctx) ?? '',
  });
  return async (ctx, id) => {
    ids.set(ctx, id);
    await limiter(ctx, async () => {});
    if (ctx.status !== 429) return;
    // The limiter rounds down, and so would say 0 through the last second.
    const retryAfter = Number(ctx.response.get('Retry-After')) + 1;
    const limit = `${max} requests in ${minutes} min (rateLimit.${setting})`;
    throw new SignoffError('rate_limited', `Over the limit of ${limit}. Try again in ${retryAfter} s.`, {
      retryAfter,
    });
  };
}
