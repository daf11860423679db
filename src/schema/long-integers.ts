import { badArgument } from '../base/errors.js';
import { isValues, mapValues, own, type Values } from '../base/values.js';
import { type JsonSchema, typesOf } from './json-schema.js';

/** A number above this is not an id, so its last digits do not matter. */
const LARGEST_ID = 2 ** 64;

/**
 * Whether the text is an integer too large for a JavaScript number. Inside Signoff, such an integer is kept as text.
 */
export function isLongInteger(text: string): boolean {
  return /^-?[1-9]\d*$/.test(text) && !Number.isSafeInteger(Number(text));
}

export function quoteLongIntegers(json: string): string {
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|[\d.eE+-]+/g, (token) =>
    isLongInteger(token) ? `"${token}"` : token,
  );
}

export function parseExactly(json: string): unknown {
  return JSON.parse(quoteLongIntegers(json));
}

/** Prepares input for sending: a long integer becomes a bigint wherever the schema asks for a number. */
export function exactInput(schema: JsonSchema, input: Values, path = ''): Values {
  return mapValues(input, (value, key) => exactValue(own(schema.properties, key) ?? {}, value, path + key));
}

function exactValue(schema: JsonSchema, value: unknown, path: string): unknown {
  if (isValues(value)) return exactInput(schema, value, `${path}.`);
  if (Array.isArray(value))
    return value.map((item, index) => exactValue(schema.items ?? {}, item, `${path}[${index}]`));
  if (typeof value === 'string') return schema['x-long'] && isLongInteger(value) ? BigInt(value) : value;
  if (!Number.isInteger(value) || Number.isSafeInteger(value)) return value;
  if (Math.abs(Number(value)) > LARGEST_ID && !typesOf(schema).includes('integer')) return value;
  throw badArgument(path, 'is too large a number to be exact. Give its digits as text.');
}

/** Like `JSON.stringify`, but writes a bigint as a number. */
export function stringifyExactly(value: unknown): string {
  if (typeof value === 'bigint') return String(value);
  if (Array.isArray(value)) return `[${value.map(stringifyExactly).join()}]`;
  if (!isValues(value)) return JSON.stringify(value ?? null);
  const members = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${stringifyExactly(item)}`).join()}}`;
}
