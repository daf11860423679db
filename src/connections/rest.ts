import { SignoffError } from '../base/errors.js';
import { filterValues, isValues, own, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Encoding, Placement } from '../config/openapi.js';
import type { Wire } from './wire.js';

const SEPARATORS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|' };

type Pair = [name: string, value: string];

/** Gives the answer's JSON, `{ text }` for other text, and `{}` for none. */
export function callRest(wire: Wire, encoding: Encoding, input: Values, key: string): Promise<unknown> {
  const { url, headers, body } = requestOf(wire.url, encoding, input);
  const init = {
    method: encoding.method.toUpperCase(),
    headers: { Accept: 'application/json, */*;q=0.5', 'Idempotency-Key': key, ...headers },
    body,
  };
  return wire.call(async (signal) => {
    const response = await wire.fetch(url, { ...init, signal });
    if (!response.ok) throw await wire.refusal(response);
    const text = await response.text();
    if (!text) return {};
    return wire.parse(
      /json/i.test(response.headers.get('Content-Type') ?? '') ? text : JSON.stringify({ text }),
    );
  });
}

function requestOf(
  url: URL,
  { path, parameters, body }: Encoding,
  input: Values,
): { url: URL; headers: Record<string, string>; body?: string } {
  const given = (where: string): Placement[] =>
    parameters.filter((one) => one.in === where && (own(input, one.name) ?? null) !== null);
  const filled = path
    .split('/')
    .map((segment) => fill(segment, input))
    .join('/');
  // A webhook's URL is the whole address, and its document has the one path `/`.
  if (filled !== '/') url.pathname = url.pathname.replace(/\/$/, '') + filled;
  const query = given('query').flatMap((placement) => pairsOf(placement, input[placement.name]));
  const fixed = [...url.searchParams.keys()];
  url.search = [url.search, encoded(query.filter(([name]) => !fixed.includes(name)))]
    .filter(Boolean)
    .join('&');
  const headers = Object.fromEntries(
    given('header').map(({ name }) => [name, headerValue(name, input[name])]),
  );

  const rest = filterValues(input, (_, name) => !parameters.some((placement) => placement.name === name));
  const content = body?.isWhole
    ? input.body
    : body?.isRequired || Object.keys(rest).length > 0
      ? rest
      : undefined;
  if (!body || content === undefined) return { url, headers };
  const { mediaType } = body;
  const asForm = (): string =>
    encoded(Object.entries(Object(content)).flatMap(([name, value]) => bracketed(name, value)));
  const text = /json/.test(mediaType)
    ? JSON.stringify(content)
    : /urlencoded/.test(mediaType)
      ? asForm()
      : String(content);
  return { url, headers: { ...headers, 'Content-Type': mediaType }, body: text };
}

function textOf(value: unknown): string {
  return typeof value === 'object' ? JSON.stringify(value) : String(value);
}

function itemsOf(value: unknown): string[] {
  return (isValues(value) ? Object.entries(value).flat() : [value].flat()).map(textOf);
}

/** Encoding leaves dots as they are, and a URL reads a segment of them as a step up. */
function fill(segment: string, input: Values): string {
  const filled = segment.replace(/\{([^}]+)\}/g, (_, name: string) =>
    itemsOf(own(input, name) ?? '')
      .map(encodeURIComponent)
      .join(','),
  );
  if (filled === segment || !/^\.{0,2}$/.test(filled)) return filled;
  throw new SignoffError(
    'invalid_arguments',
    `${segment} is a part of the path, and cannot be ${quote(filled)}.`,
  );
}

function headerValue(name: string, value: unknown): string {
  const text = itemsOf(value).join(',');
  if (/^[ -~]*$/.test(text)) return text;
  throw new SignoffError('invalid_arguments', `${name} is a header, and must be one line of ASCII.`);
}

function pairsOf({ name, style = 'form', explode, asJson }: Placement, value: unknown): Pair[] {
  if (asJson) return [[name, JSON.stringify(value)]];
  if (style === 'deepObject') return bracketed(name, value);
  if (!explode) return [[name, itemsOf(value).join(own(SEPARATORS, style) ?? ',')]];
  if (isValues(value)) return Object.entries(value).map(([key, item]) => [key, textOf(item)]);
  return itemsOf(value).map((item) => [name, item]);
}

function bracketed(name: string, value: unknown): Pair[] {
  if (typeof value !== 'object') return [[name, String(value)]];
  return Object.entries(value ?? {}).flatMap(([key, item]) => bracketed(`${name}[${key}]`, item));
}

function encoded(pairs: Pair[]): string {
  return pairs.map((pair) => pair.map(encodeURIComponent).join('=')).join('&');
}
