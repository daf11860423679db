import { StartError } from '../../base/errors.js';
import { serverUsing } from '../../db/embedded/folder-lock.js';
import type { ServerAddress } from '../../stdio/upstream.js';
import { environment } from '../environment.js';

const USUAL_PORT = '5100';

export interface AddressOptions {
  url?: string;
  key?: string;
  data: string;
}

/**
 * Finds the server: the given URL, or else the server that has the data folder open, or else the default local port.
 */
export async function locate(options: AddressOptions): Promise<ServerAddress> {
  const { SIGNOFF_URL, MCP_API_KEY, PORT } = environment();
  assertNotEmpty(options);
  const key = (options.key ?? MCP_API_KEY)?.trim() || undefined;
  // Checked here, because the error from fetch about an invalid header would print the key.
  if (key && !/^[ -~\xa0-\xff]+$/.test(key))
    throw new StartError('The key holds a character that no key has. Copy it again.');
  const named = options.url ?? SIGNOFF_URL;
  const running = named ? undefined : await serverUsing(options.data);
  if (running) return { url: running.url, key: key ?? running.key };
  return { url: baseOf(named || `http://127.0.0.1:${PORT || USUAL_PORT}`), key };
}

/** An empty flag usually comes from an unset variable in a script. It must not fall back to another server or a stronger key. */
export function assertNotEmpty(options: {
  url?: string;
  key?: string;
  user?: string;
  project?: string;
}): void {
  for (const flag of ['url', 'key', 'user', 'project'] as const)
    if (typeof options[flag] === 'string' && options[flag].trim() === '')
      throw new StartError(`--${flag} is empty. Give one, or leave it out.`);
}

export function baseOf(given: string): string {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search) {
    const example = `http://127.0.0.1:${USUAL_PORT}`;
    throw new StartError(
      `Give --url as the server's address alone, with http:// or https://, such as ${example}, and a key by --key.`,
    );
  }
  return url.origin + url.pathname.replace(/(\/mcp)?\/*$/, '');
}
