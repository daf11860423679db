import { overLimit, SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import { cut } from '../base/wording.js';
import type { Connection } from '../config/connections.js';
import { assertStorable } from '../schema/storable.js';
import { Tokens } from './tokens.js';

const MOST_REDIRECTS = 5;
const LONGEST_EXCERPT = 300;
const SHORTEST_SECRET = 6;
const SECRET_NAME = /auth|key|token|secret|cookie|password|sign/i;
/** The statuses whose body tells a caller what to change. Any other may be a page of the server's insides. */
const EXPLAINED = [400, 404, 409, 422];

/** The only way to a connection's host. It adds the secrets, and keeps them from going or showing anywhere else. */
export class Wire {
  private readonly tokens?: Tokens;

  constructor(
    readonly connection: Connection,
    private readonly limits: Limits,
  ) {
    this.tokens =
      connection.oauth2 &&
      new Tokens(connection.oauth2, connection.timeoutSeconds, (cause) => this.failure(cause));
  }

  get url(): URL {
    if (this.connection.url) return new URL(this.connection.url);
    throw this.failure('is off, because its URL in connections.yaml is empty');
  }

  /** Does one call within the connection's time. Whatever it throws is fit to show, and names no URL. */
  async call<T>(
    work: (signal: AbortSignal) => Promise<T>,
    seconds = this.connection.timeoutSeconds,
  ): Promise<T> {
    const signal = AbortSignal.timeout(seconds * 1000);
    const expired = new Promise<never>((_, reject) => signal.addEventListener('abort', reject));
    try {
      return await Promise.race([work(signal), expired]);
    } catch (error) {
      const causes = [error, Object(error).cause, Object(Object(error).cause).cause];
      const ours = causes.find((cause) => cause instanceof SignoffError);
      if (ours) throw ours;
      if (signal.aborted) throw this.failure(`did not answer in ${seconds} s, and may or may not have acted`);
      const code = causes.map((cause) => Object(cause).code).find((found) => typeof found === 'string');
      throw this.failure(code ? `cannot be reached (${code})` : 'did not answer as it should');
    }
  }

  readonly fetch = async (target: string | URL | Request, init: RequestInit = {}): Promise<Response> => {
    let [url, request] = [new URL(target instanceof Request ? target.url : target), init];
    for (let hops = 0; hops <= MOST_REDIRECTS; hops++) {
      if (url.origin !== this.url.origin)
        throw this.failure('redirected to another host, which is not followed');
      const response = await this.send(url, request);
      const location =
        [301, 302, 303, 307, 308].includes(response.status) && response.headers.get('Location');
      if (!location) return this.capped(response);
      await response.body?.cancel();
      // Following these with a GET would report a write as done that the server has never seen.
      if (response.status < 303 && !['GET', 'HEAD'].includes(request.method ?? 'GET'))
        throw this.failure(
          `answered ${response.status}, which would turn this write into a GET. Correct its URL`,
        );
      if (response.status === 303) request = { ...request, method: 'GET', body: undefined };
      url = new URL(location, url);
    }
    throw this.failure('redirects without end');
  };

  /** The error for an answer that is not a success. */
  async refusal(response: Response): Promise<SignoffError> {
    const { status, headers } = response;
    const body = EXPLAINED.includes(status) ? await response.text() : await response.body?.cancel();
    const asked = headers.get('Retry-After') ?? '';
    const seconds = /^\d+$/.test(asked) ? Number(asked) : Math.ceil((Date.parse(asked) - Date.now()) / 1000);
    const details = { upstreamStatus: status, ...(seconds > 0 && { retryAfter: seconds }) };
    return this.failure(`answered ${status}${body ? `: ${this.excerpt(body)}` : ''}`, details);
  }

  failure(cause: string, details?: Record<string, unknown>): SignoffError {
    return new SignoffError('connection_failed', `The connection ${this.connection.name} ${cause}.`, details);
  }

  excerpt(text: string): string {
    return cut(
      this.redacted(text)
        .toWellFormed()
        .replace(/[\s\0]+/g, ' ')
        .trim(),
      LONGEST_EXCERPT,
    );
  }

  /** JSON from the connection, less any secret that it repeats. An integer too large to hold exactly becomes text. */
  parse(text: string): unknown {
    const exact = text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[\d.eE+-]+/g, (token) =>
      /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) ? `"${token}"` : token,
    );
    const value = JSON.parse(exact, (_, item) => (typeof item === 'string' ? this.redacted(item) : item));
    try {
      assertStorable({ answer: value }, this.limits.nesting);
      return value;
    } catch (error) {
      throw this.failure(`gave an answer that cannot be kept: ${Object(error).message.split('. ')[0]}`);
    }
  }

  private redacted(text: string): string {
    const { headers, oauth2, url } = this.connection;
    const named = [...Object.entries(headers), ...(url ? new URL(url).searchParams : [])].filter(([name]) =>
      SECRET_NAME.test(name),
    );
    const secrets = [
      ...named.map(([, value]) => value.replace(/^\w+ /, '')),
      oauth2?.clientSecret,
      this.tokens?.last,
    ];
    return secrets.reduce<string>(
      (rest, secret = '') => (secret.length < SHORTEST_SECRET ? rest : rest.replaceAll(secret, '[secret]')),
      text,
    );
  }

  /** A token may be revoked before its time, so a 401 is tried once more with a new one. */
  private async send(url: URL, init: RequestInit, isSecondTry = false): Promise<Response> {
    const headers = new Headers(init.headers);
    const token = await this.tokens?.current();
    for (const [name, value] of Object.entries(this.connection.headers)) headers.set(name, value);
    if (token) headers.set('Authorization', `Bearer ${token}`);
    const response = await fetch(url, { ...init, headers, redirect: 'manual' });
    if (!token || response.status !== 401 || isSecondTry) return response;
    await response.body?.cancel();
    this.tokens?.forget(token);
    return this.send(url, init, true);
  }

  private capped(response: Response): Response {
    const { responseBytes } = this.limits;
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform: (chunk, controller) => {
        bytes += chunk.length;
        if (bytes > responseBytes)
          throw overLimit(
            'responseBytes',
            responseBytes,
            `The size of the answer of ${this.connection.name}`,
          );
        controller.enqueue(chunk);
      },
    });
    return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
  }
}
