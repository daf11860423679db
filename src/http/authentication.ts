import type { Middleware } from 'koa';
import type { Authenticator, Credential } from '../access/authenticator.js';
import { isAccountKey } from '../access/keys.js';
import { actingAs, type Principal } from '../access/principal.js';
import type { UserDirectory } from '../access/user-directory.js';
import { SignoffError } from '../base/errors.js';
import { LONGEST_ID } from '../base/limits.js';
import { decodeText } from '../base/text-encoding.js';
import type { Settings } from '../config/settings.js';
import type { HttpContext, RequestState } from './context.js';
import { budgets } from './rate-limit.js';
import { cookieOf, hasCookie, isFromConsole } from './sign-in-cookie.js';

/** What stands before every route that needs a key: the rate limit, the credential, and the user that a header fixes. */
export function guards(
  authenticator: Authenticator,
  directory: UserDirectory,
  { rateLimit }: Settings,
): Record<'anyKey' | 'bearer', Middleware<RequestState>> {
  const budget = budgets(rateLimit);

  /** A request with a key is never the console's, whatever its headers say, so no key is guessed at that rate. */
  const isConsole = (ctx: HttpContext): boolean =>
    authenticator.isDevelopment
      ? isFromConsole(ctx) && !isAccountKey(keyOf(ctx))
      : !keyOf(ctx) && (isFromConsole(ctx) || hasCookie(ctx));

  const guard =
    (credentialOf: (ctx: HttpContext) => Credential, servesConsole: boolean): Middleware<RequestState> =>
    async (ctx, next) => {
      const isLocal = authenticator.isLocalKey(bearerOf(ctx));
      const countBy = isLocal ? undefined : servesConsole && isConsole(ctx) ? 'person' : rateLimit.by;
      const address = `ip ${ctx.ip}`;
      let holder: Principal | undefined;
      if (countBy === 'ip') await budget.keys(ctx, address);
      try {
        holder = await authenticator.authenticate(
          isLocal ? { type: 'key', secret: bearerOf(ctx) } : credentialOf(ctx),
        );
        const via = isFromConsole(ctx) ? 'console' : undefined;
        ctx.state.principal = pinned(
          { ...holder, via, traceId: ctx.state.traceId },
          ctx.headers['x-signoff-user']?.toString(),
        );
      } finally {
        // A request with a bad credential has no principal, and counts against its address.
        const { principal } = ctx.state;
        if (countBy === 'key')
          await budget.keys(ctx, principal ? `key ${principal.keyId} ${principal.userId}` : address);
        // The person is whoever signed in. In development mode nobody has, and it is whom the tab acts as.
        const person = holder?.signInId ? holder : principal;
        if (countBy === 'person') await budget.console(ctx, person ? `user ${person.userId}` : address);
      }
      ctx.state.principal = await directory.requireActive(ctx.state.principal);
      if (!ctx.req.complete)
        ctx.state.afterBody = async () => {
          ctx.state.principal = await authenticator.recheck(ctx.state.principal);
        };
      await next();
    };

  return {
    anyKey: guard((ctx) => {
      const secret = keyOf(ctx);
      const token = secret || authenticator.isDevelopment ? undefined : cookieOf(ctx);
      return token ? { type: 'signIn', token } : { type: 'key', secret };
    }, true),
    bearer: guard((ctx) => ({ type: 'key', secret: demandBearer(ctx), isRequired: true }), false),
  };
}

function keyOf(ctx: HttpContext): string | undefined {
  return ctx.get('X-Api-Key') || bearerOf(ctx);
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
