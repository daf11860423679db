import { messageOf } from '../base/errors.js';

export interface ServerAddress {
  /** The server's base URL. */
  url: string;
  key?: string;
}

/** The server that a relay forwards to. If the connection is refused, it locates the server again and retries once. */
export class Upstream {
  private address: Promise<ServerAddress>;

  constructor(
    private readonly locate: () => Promise<ServerAddress>,
    private readonly user: string | undefined,
  ) {
    this.address = locate();
  }

  async ready(): Promise<void> {
    await this.address;
  }

  async fetch(path: string, init: RequestInit & { headers?: Record<string, string> }): Promise<Response> {
    const tried = this.address;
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
    const address = await tried.catch(() => undefined);
    try {
      if (address) return await send(address);
    } catch (error) {
      // Only a request that was never delivered is safe to send again.
      if (Object(Object(error).cause).code !== 'ECONNREFUSED') throw error;
    }
    if (this.address === tried) this.address = this.locate();
    return send(await this.address);
  }
}
