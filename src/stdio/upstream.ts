import { messageOf } from '../base/errors.js';

export interface ServerAddress {
  /** The server's base URL. */
  url: string;
  key?: string;
}

/** The server that a relay speaks to. When nothing listens there any more, it looks for one again. */
export class Upstream {
  private destination: Promise<ServerAddress>;

  constructor(
    private readonly locate: () => Promise<ServerAddress>,
    private readonly user: string | undefined,
  ) {
    this.destination = locate();
  }

  async ready(): Promise<void> {
    await this.destination;
  }

  async fetch(path: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
    const tried = this.destination;
    const send = async ({ url, key }: ServerAddress): Promise<Response> => {
      const headers = {
        ...(key && { Authorization: `Bearer ${key}` }),
        ...(this.user !== undefined && { 'X-Signoff-User': encodeURIComponent(this.user) }),
        ...init.headers,
      };
      return fetch(url + path, { ...init, headers, redirect: 'error' }).catch((error: unknown) => {
        const cause = Object(error).cause ?? error;
        throw new Error(`Signoff cannot be reached at ${url} (${Object(cause).code ?? messageOf(cause)}).`, {
          cause,
        });
      });
    };
    const destination = await tried.catch(() => undefined);
    try {
      if (destination) return await send(destination);
    } catch (error) {
      // Only a request that was never delivered is safe to send again.
      if (Object(Object(error).cause).code !== 'ECONNREFUSED') throw error;
    }
    if (this.destination === tried) this.destination = this.locate();
    return send(await this.destination);
  }
}
