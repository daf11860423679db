import { retryAfterOf } from '../base/retry-after.js';
import { unique, type Values } from '../base/values.js';
import type { OAuth2 } from './connection.js';

/** A token is renewed when this share of its life has passed. */
const USED_UP = 0.9;

/** The client-credentials token of one connection. Calls that need one at the same moment share a request. */
export class OAuthTokens {
  last?: string;
  private renewAt = 0;
  private fetching?: Promise<string>;

  constructor(
    private readonly client: OAuth2,
    private readonly timeoutSeconds: number,
    private readonly failure: (cause: string, details?: Values) => Error,
  ) {}

  async current(): Promise<string> {
    if (this.last && Date.now() < this.renewAt) return this.last;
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
      fetch(tokenUrl, {
        method: 'POST',
        headers: { Accept: 'application/json', ...headers },
        body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }), ...more }),
        redirect: 'error',
        signal: AbortSignal.timeout(this.timeoutSeconds * 1000),
      }).catch(() => {
        throw this.failure('has a tokenUrl that cannot be reached');
      });
    // RFC 6749 has every server take Basic, and many take only the body.
    const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
    const first = await request({}, { Authorization: `Basic ${basic}` });
    const response = [400, 401].includes(first.status)
      ? await request({ client_id: clientId, client_secret: clientSecret })
      : first;
    const answer = await answerOf(response);
    const { access_token: token, expires_in: seconds } = answer;
    if (!response.ok || typeof token !== 'string') {
      // Either try may have been refused only for where it had the secret, so both codes are told.
      const answers = response === first ? [answer] : [await answerOf(first), answer];
      const codes = unique(answers.map(({ error }) => error)).filter(
        (code) => typeof code === 'string' && /^[\w.-]{1,64}$/.test(code),
      );
      throw this.failure(
        `got no token: its tokenUrl answered ${response.status}${codes.length > 0 ? ` (${codes.join(', ')})` : ''}`,
        retryAfterOf(response.headers),
      );
    }
    this.last = token;
    this.renewAt = Date.now() + (Number(seconds) || Infinity) * 1000 * USED_UP;
    return token;
  }
}

async function answerOf(response: Response): Promise<Values> {
  return Object(await response.json().catch(() => undefined));
}
