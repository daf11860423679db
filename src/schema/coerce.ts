import { decimalOf } from '../base/decimal.js';
import { isValues, own, type Values } from '../base/values.js';
import { type JsonSchema, type JsonType, typesOf } from './json-schema.js';
import { isLongInteger, parseExactly } from './long-integers.js';

/**
 * Converts arguments that clients commonly send in the wrong type. A value is converted only to the type that its
 * schema asks for, and only if nothing is lost. Anything else is left for validation to refuse. Null for an optional
 * property means absent, and an absent property takes its default.
 */
export function coerceValues(schema: JsonSchema, values: Values): Values {
  const entries: [string, unknown][] = [];
  for (const [key, value] of Object.entries(values)) {
    const declared = own(schema.properties, key);
    if (value === undefined) continue;
    if (value === null && declared && !typesOf(declared).includes('null') && !declared['x-nullable'])
      continue;
    if (value === '' && declared && isBlankForm(declared)) continue;
    const rest = isValues(schema.additionalProperties) ? schema.additionalProperties : {};
    entries.push([key, coerce(declared ?? rest, value)]);
  }
  const given = new Set(entries.map(([key]) => key));
  for (const [key, property] of Object.entries(schema.properties ?? {})) {
    if (!given.has(key) && property.default !== undefined)
      entries.push([key, coerce(property, structuredClone(property.default))]);
  }
  return Object.fromEntries(entries);
}

/** MCP hosts that show forms send "" for an empty field. Where "" cannot be a valid value, it means absent. */
function isBlankForm(schema: JsonSchema): boolean {
  const types = askedTypes(schema);
  return types.length > 0 && (!types.includes('string') || !!schema.format?.match(/date|time/));
}

/** The schema's types, except the `string` that `x-long` adds only to carry very large integers. */
export function askedTypes(schema: JsonSchema): JsonType[] {
  return typesOf(schema).filter((type) => type !== 'string' || !schema['x-long']);
}

function coerce(schema: JsonSchema, value: unknown): unknown {
  const aliases = schema['x-aliases'];
  if (aliases && (typeof value === 'string' || typeof value === 'number')) {
    const spelling = String(value).trim().toLowerCase();
    const takesNumbers = typesOf(schema).some((type) => type === 'number' || type === 'integer');
    const other = (takesNumbers ? exactNumber(spelling) : undefined) ?? value;
    return own(aliases, spelling) ?? (schema.enum?.includes(spelling) ? spelling : other);
  }
  if (schema['x-caseless'] && typeof value === 'string') return value.toLowerCase();
  if (schema['x-long'] && typeof value === 'string' && isLongInteger(value.trim())) return value.trim();
  const converted = convert(askedTypes(schema), value);
  const { items } = schema;
  if (Array.isArray(converted) && items) return converted.map((item) => coerce(items, item));
  return isValues(converted) && schema.type ? coerceValues(schema, converted) : converted;
}

function convert(types: JsonType[], value: unknown): unknown {
  if (typeof value === 'number' && types.length === 1 && types[0] === 'string') {
    // Past 2^53 the JSON parser has already rounded the id that the caller meant.
    return Math.abs(value) <= Number.MAX_SAFE_INTEGER ? decimalOf(value).toFixed() : value;
  }
  if (typeof value !== 'string' || types.includes('string')) return value;
  const text = value.trim();
  if (types.includes('boolean') && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true';
  if (types.includes('number') || types.includes('integer')) return exactNumber(text) ?? value;
  if (!types.includes('object') && !types.includes('array')) return value;
  try {
    const parsed = parseExactly(text);
    return typeof parsed === 'object' && parsed !== null ? parsed : value;
  } catch {
    return value;
  }
}

/** Parses a number, unless that would round it or drop leading zeros. */
export function exactNumber(text: string): number | undefined {
  if (text.length > 40 || !/^-?(0|[1-9]\d*)(\.\d+)?$/.test(text)) return undefined;
  const significant = text.includes('.') ? text.replace(/\.?0*$/, '') : text;
  return String(Number(text)) === significant ? Number(text) : undefined;
}
