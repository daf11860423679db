import type { Connection } from './connection.js';

const HIDDEN = '[secret]';
const SHORTEST = 6;
const CREDENTIAL = /auth(?!or(?!iz))|key|token|secret|cookie|password|signature|^sign?$/i;
const PLAIN_WORD = /^[a-z]{1,11}$/i;
/** A path segment that looks like a generated key, and not like a name. */
const KEY_LIKE = /^(?=.*[A-Z\d])[\w:~=+-]{16,}$/;
const ENTITIES: Record<string, string> = { '&': 'amp', '<': 'lt', '>': 'gt', '"': 'quot', "'": 'apos' };

/**
 * Replaces a connection's secrets in its responses with `[secret]`. In an error it replaces all that might be secret.
 * In a result it replaces only what certainly is, so that data is not damaged.
 */
export class SecretRedactor {
  private readonly inErrors: RegExp;
  private readonly inData: RegExp;
  private readonly inCredentials: RegExp;

  constructor({ headers, oauth2, url }: Connection, token = '') {
    const address = url ? new URL(url) : undefined;
    const query = [...(address?.searchParams ?? [])];
    const path = address?.pathname.replace(/\/$/, '') ?? '';
    const named = [...Object.entries(headers), ...query].filter(([name]) => CREDENTIAL.test(name));
    const certain = [
      ...named.map(([, value]) => value.replace(/^\w+ /, '')),
      ...path.split('/').filter((part) => KEY_LIKE.test(part)),
      oauth2?.clientSecret ?? '',
      token,
    ].filter((secret) => secret.length >= SHORTEST);
    const possible = [path, ...query.map(([, value]) => value).filter((value) => !PLAIN_WORD.test(value))];
    this.inCredentials = anyOf(certain);
    this.inData = anyOf(certain.map((secret) => (PLAIN_WORD.test(secret) ? `Bearer ${secret}` : secret)));
    this.inErrors = anyOf([...certain, ...possible.filter((secret) => secret.length >= SHORTEST)]);
  }

  redactError(text: string): string {
    return text.replace(this.inErrors, HIDDEN);
  }

  redactData(text: string, field = ''): string {
    return text.replace(CREDENTIAL.test(field) ? this.inCredentials : this.inData, HIDDEN);
  }
}

function anyOf(secrets: string[]): RegExp {
  const longestFirst = secrets.toSorted((a, b) => b.length - a.length);
  return new RegExp(
    longestFirst.map((secret) => secret.replace(/[\W_]/g, escapesOf)).join('|') || '(?!)',
    'gi',
  );
}

/** A pattern that matches a character as it is, and as JSON, a URL or HTML would escape it. */
function escapesOf(character: string): string {
  const code = character.charCodeAt(0);
  const hex = code.toString(16);
  const unit = `\\u${hex.padStart(4, '0')}`;
  const percent = Buffer.from(character).toString('hex').replace(/../g, '%$&');
  const entities = [`#x0*${hex}`, `#0*${code}`, ENTITIES[character]].filter(Boolean).join('|');
  return `(?:&(?:${entities});|${percent}|\\${unit}|\\\\?${unit})`;
}
