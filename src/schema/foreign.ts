import { filterValues, isValues, mapValues, own, unique, type Values } from '../base/values.js';
import { type JsonSchema, type JsonType, typesOf } from './json-schema.js';

/** Schemas of large APIs refer to each other without end. Past these, a value is passed on unchecked. */
const DEEPEST = 8;
const MOST_PARTS = 2000;

const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
const TYPES: JsonType[] = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];

/** Follows `$ref` within a document. What stands beside a reference overrides what it refers to. */
export function resolved(document: Values, part: unknown, hops = 0): Values {
  if (!isValues(part)) return {};
  const { $ref, ...beside } = part;
  if (typeof $ref !== 'string' || hops > DEEPEST) return part;
  const keys = $ref
    .split('/')
    .slice(1)
    .map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = keys.reduce<unknown>((found, key) => own(Object(found), key), document);
  return { ...resolved(document, target, hops + 1), ...beside };
}

/**
 * Someone else's schema, from OpenAPI 3.0, 3.1 or MCP, as a plain one with no references. It never refuses what the
 * original allows, and leaves the finer rules to its owner. It has no defaults, which would be sent as if given.
 */
export function plainSchema(document: Values, schema: unknown): JsonSchema {
  let parts = 0;
  const read = (given: unknown, around: unknown[]): JsonSchema => {
    const ref = Object(given).$ref;
    const part = resolved(document, given);
    const isCut = ++parts > MOST_PARTS || around.length > DEEPEST || (ref && around.includes(ref));
    if (isCut) return keywordsOf(part, undefined);
    const inner = (child: unknown): JsonSchema => read(child, [...around, ref]);
    const listed = (key: string): JsonSchema[] => (Array.isArray(part[key]) ? part[key].map(inner) : []);
    const choices = [...listed('oneOf'), ...listed('anyOf')];
    const whole = [
      keywordsOf(part, inner),
      ...listed('allOf'),
      ...(choices.length > 0 ? [either(choices)] : []),
    ].reduce(both);
    return part.nullable === true ? orNull(whole) : whole;
  };
  return read(schema, []);
}

function keywordsOf(part: Values, inner: ((child: unknown) => JsonSchema) | undefined): JsonSchema {
  const schema: JsonSchema = filterValues(
    part,
    (value, key) => BOUNDS.includes(key) && typeof value === 'number',
  );
  const types = TYPES.filter((type) => [part.type].flat().includes(type));
  if (types.length > 0) schema.type = types.length === 1 ? types[0] : types;
  else if (part.properties) schema.type = 'object';
  const notes = [
    part.description,
    part.format && `Format: ${part.format}.`,
    part.default != null && `Default: ${JSON.stringify(part.default)}.`,
  ];
  if (notes.some(Boolean)) schema.description = notes.filter(Boolean).join(' ');
  const values = 'const' in part ? [part.const] : part.enum;
  if (Array.isArray(values) && values.length > 0) schema.enum = values;
  if (part.readOnly === true) schema.readOnly = true;
  if (inner && part.items) schema.items = inner(part.items);
  if (inner && isValues(part.properties)) schema.properties = mapValues(part.properties, inner);
  if (inner && Array.isArray(part.required))
    schema.required = part.required.filter((name) => !own(schema.properties, name)?.readOnly);
  if (part.additionalProperties) schema.additionalProperties = true;
  return schema;
}

function both(one: JsonSchema, other: JsonSchema): JsonSchema {
  const merged = { ...other, ...one };
  if (one.properties || other.properties) merged.properties = { ...other.properties, ...one.properties };
  if (one.required || other.required)
    merged.required = unique([...(one.required ?? []), ...(other.required ?? [])]);
  return merged;
}

/** One schema that allows all that any of the choices does. */
function either(choices: JsonSchema[]): JsonSchema {
  const [only, second] = choices.filter(({ type }) => type !== 'null');
  if (only && !second) return choices.length > 1 ? orNull(only) : only;
  const schema: JsonSchema = { description: choices.find(({ description }) => description)?.description };
  const types = unique(choices.flatMap(typesOf));
  if (choices.every(({ type }) => type)) schema.type = types.length === 1 ? types[0] : types;
  if (choices.every((choice) => choice.enum)) schema.enum = unique(choices.flatMap((choice) => choice.enum));
  if (choices.some(({ additionalProperties }) => additionalProperties)) schema.additionalProperties = true;
  const names = unique(choices.flatMap(({ properties = {} }) => Object.keys(properties)));
  const variants = (name: string): JsonSchema[] =>
    choices.map(({ properties }) => own(properties, name)).filter((variant) => variant !== undefined);
  if (names.length > 0)
    schema.properties = Object.fromEntries(names.map((name) => [name, either(variants(name))]));
  return filterValues(schema, (value) => value !== undefined);
}

function orNull(schema: JsonSchema): JsonSchema {
  const type = schema.type && unique<JsonType>([...typesOf(schema), 'null']);
  return { ...schema, ...(type && { type }), ...(schema.enum && { enum: unique([...schema.enum, null]) }) };
}
