import type { Clock } from '../base/clock.js';
import { RedirectRefused, retryAfterOf } from '../base/http-client.js';
import { unique, type Values } from '../base/values.js';
import type { OAuth2 } from './connection.js';

/** A token is renewed when this share of its life has passed. */
const RENEW_AFTER = 0.9;

interface TokenEndpoint {
  /** Sends a request within the connection's limits, but without its headers. */
  send(url: URL, init: RequestInit): Promise<Response>;
  failure(cause: string, details?: Values): Error;
}

/** Fetches and caches a connection's OAuth 2.0 client-credentials token. Concurrent calls share one request for it. */
export class OAuthTokens {
  last?: string;
  private renewAt = 0;
  private fetching?: Promise<string>;

  constructor(
    private readonly client: OAuth2,
    private readonly clock: Clock,
    private readonly endpoint: TokenEndpoint,
  ) {}

  async current(): Promise<string> {
    if (this.last && this.clock.now() < this.renewAt) return this.last;
    this.fetching ??= this.renew().finally(() => {
      this.fetching = undefined;
    });
    return this.fetching;
  }

  forget(token: string): void {
    if (this.last === token) this.renewAt = 0;
  }

  private async renew(): Promise<string> {
    const { tokenUrl, clientId, clientSecret, scope } = this.client;
    const request = (more: Record<string, string>, headers: Record<string, string> = {}): Promise<Response> =>
      this.endpoint
        .send(new URL(tokenUrl), {
          method: 'POST',
          headers: {
            Accept: 'application/json',
            'Content-Type': 'application/x-www-form-urlencoded;charset=UTF-8',
            ...headers,
          },
          body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }), ...more }),
        })
        .catch((error: unknown) => {
          const cause = error instanceof RedirectRefused ? error.message : 'cannot be reached';
          throw this.endpoint.failure(`has a tokenUrl that ${cause}`);
        });
    // RFC 6749 requires servers to accept Basic authentication, but many accept the credentials only in the body.
    const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
    const first = await request({}, { Authorization: `Basic ${basic}` });
    const firstAnswer = await answerOf(first);
    const response = [400, 401].includes(first.status)
      ? await request({ client_id: clientId, client_secret: clientSecret })
      : first;
    const answer = response === first ? firstAnswer : await answerOf(response);
    const { access_token: token, expires_in: seconds } = answer;
    if (!response.ok || typeof token !== 'string') {
      // Either try may have failed only because of where it put the secret, so both error codes are reported.
      const codes = unique([firstAnswer, answer].map(({ error }) => error)).filter(
        (code) => typeof code === 'string' && /^[\w.-]{1,64}$/.test(code),
      );
      throw this.endpoint.failure(
        `got no token: its tokenUrl answered ${response.status}${codes.length > 0 ? ` (${codes.join(', ')})` : ''}`,
        retryAfterOf(response.headers, this.clock.now()),
      );
    }
    this.last = token;
    this.renewAt = this.clock.now() + (Number(seconds) || Infinity) * 1000 * RENEW_AFTER;
    return token;
  }
}

async function answerOf(response: Response): Promise<Values> {
  return Object(await response.json().catch(() => undefined));
}
