import { StartError } from '../../base/errors.js';
import { own } from '../../base/values.js';

const SSL_MODES: Record<string, string> = {
  disable: 'disable',
  require: 'no-verify',
  verifyca: 'verify-full',
  verifyfull: 'verify-full',
};

/** Converts a .NET connection string (`Host=…;Port=…`) to a URL. A URL is returned unchanged. */
export function connectionUrl(text: string): string {
  if (/^postgres(ql)?:\/\//i.test(text)) return text;
  const pairs = [...text.matchAll(/([^=;]+)=\s*(?:"([^"]*)"|'([^']*)'|([^;]*))/g)];
  const read = (names: RegExp): string | undefined => {
    const pair = pairs.find(([, key = '']) => names.test(key.replaceAll(' ', '')));
    return pair && (pair[2] ?? pair[3] ?? pair[4]?.trim());
  };
  const host = read(/^(host|server)$/i);
  if (!host) throw new StartError('The database setting is neither a postgres:// URL nor Host=…;Database=….');
  const url = new URL(`postgres:///${encodeURIComponent(read(/^(database|db)$/i) ?? '')}`);
  const sslmode = own(SSL_MODES, read(/^sslmode$/i)?.toLowerCase() ?? '');
  const settings = {
    host,
    port: read(/^port$/i),
    user: read(/^(username|userid|user|uid)$/i),
    password: read(/^(password|pwd)$/i),
    sslmode,
  };
  for (const [name, value] of Object.entries(settings)) {
    if (value) url.searchParams.set(name, value);
  }
  return url.href;
}
