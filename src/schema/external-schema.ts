import { filterValues, isValues, mapValues, own, unique, type Values } from '../base/values.js';
import { exactNumber } from './coerce.js';
import { type JsonSchema, type JsonType, typesOf } from './json-schema.js';

/** Schemas of large APIs are deeply recursive. Beyond these limits, a value is passed on unchecked. */
const DEEPEST = 8;
const MOST_PARTS = 2000;

const BOUNDS = ['minimum', 'maximum', 'minLength', 'maxLength', 'minItems', 'maxItems'];
const TYPES: JsonType[] = ['string', 'number', 'integer', 'boolean', 'object', 'array', 'null'];

/** Reads a boolean of an OpenAPI document, which may be quoted, or spelt `yes` or `on` as in YAML 1.1. */
export function isTrue(flag: unknown): boolean {
  return /^(true|yes|on)$/i.test(String(flag));
}

/** Follows `$ref` within a document. Keys beside the reference override those of its target. */
export function followRef(document: Values, part: unknown, hops = 0): Values {
  if (!isValues(part)) return {};
  const { $ref, ...beside } = part;
  if (typeof $ref !== 'string' || hops > DEEPEST) return part;
  const keys = $ref
    .split('/')
    .slice(1)
    .map((key) => decodeURIComponent(key).replaceAll('~1', '/').replaceAll('~0', '~'));
  const target = keys.reduce<unknown>((found, key) => own(Object(found), key), document);
  return { ...followRef(document, target, hops + 1), ...beside };
}

/**
 * Simplifies a schema from OpenAPI 3.0, 3.1 or MCP into one with no references. The result accepts all that the
 * original does, and leaves the finer rules to the other system. It has no defaults, which would be sent as if given.
 */
export function plainSchema(document: Values, schema: unknown): JsonSchema {
  let parts = 0;
  const read = (given: unknown, around: unknown[]): JsonSchema => {
    const ref = Object(given).$ref;
    const part = followRef(document, given);
    const isCut = ++parts > MOST_PARTS || around.length > DEEPEST || (ref && around.includes(ref));
    if (isCut) return keywordsOf(part, undefined);
    const inner = (child: unknown): JsonSchema => read(child, [...around, ref]);
    const listed = (key: string): JsonSchema[] => (Array.isArray(part[key]) ? part[key].map(inner) : []);
    const choices = [...listed('oneOf'), ...listed('anyOf')];
    const whole = [
      keywordsOf(part, inner),
      ...listed('allOf'),
      ...(choices.length > 0 ? [mergeAnyOf(choices)] : []),
    ].reduce(mergeAllOf);
    return isTrue(part.nullable) ? orNull(whole) : whole;
  };
  return finalize(read(schema, []));
}

/** Applies the rules that need the schema's parts to be merged first. */
function finalize(merged: JsonSchema): JsonSchema {
  const schema = { ...merged };
  const { items, properties, required } = merged;
  if (items) schema.items = finalize(items);
  if (properties) schema.properties = mapValues(properties, finalize);
  if (required) schema.required = required.filter((name) => !own(properties, name)?.readOnly);
  return mayBeLong(schema) ? orLongInteger(schema) : schema;
}

function mayBeLong(schema: JsonSchema): boolean {
  const types = typesOf(schema);
  if (types.includes('string') || !types.some((type) => type === 'integer' || type === 'number'))
    return false;
  if (schema.enum) return schema.enum.some((option) => typeof option === 'string');
  return Number(schema.maximum ?? Infinity) > Number.MAX_SAFE_INTEGER;
}

/** An int64 may not fit in a JavaScript number, so it is also accepted as text, and kept so until it is sent. */
function orLongInteger(schema: JsonSchema): JsonSchema {
  const types = typesOf(schema);
  return {
    ...schema,
    type: [...types, 'string'],
    pattern: String.raw`^-?[1-9]\d{15,}$`,
    'x-expected': types.includes('number') ? 'must be a number' : 'must be an integer',
    'x-long': true,
  };
}

/** In a merge patch null removes a member, whatever its type, and what is left out stays as it is. */
export function asMergePatch(schema: JsonSchema): JsonSchema {
  if (!schema.properties) return schema;
  const properties = mapValues(schema.properties, (property) => orNull(asMergePatch(property)));
  return { ...schema, properties, required: [] };
}

function keywordsOf(part: Values, inner: ((child: unknown) => JsonSchema) | undefined): JsonSchema {
  const bounds = BOUNDS.map((key) => [
    key,
    typeof part[key] === 'string' ? exactNumber(part[key]) : part[key],
  ]);
  const schema: JsonSchema = Object.fromEntries(bounds.filter(([, value]) => typeof value === 'number'));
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
  if (isTrue(part.readOnly)) schema.readOnly = true;
  if (inner && part.items) schema.items = inner(part.items);
  if (inner && isValues(part.properties)) schema.properties = mapValues(part.properties, inner);
  if (inner && Array.isArray(part.required)) schema.required = part.required.map(String);
  if (isValues(part.additionalProperties) || isTrue(part.additionalProperties))
    schema.additionalProperties = true;
  if (part.additionalProperties === false) schema['x-closed'] = true;
  return schema;
}

function mergeAllOf(one: JsonSchema, other: JsonSchema): JsonSchema {
  const merged = { ...other, ...one };
  if (one.properties || other.properties)
    merged.properties = mapValues({ ...other.properties, ...one.properties }, (property, name) =>
      own(other.properties, name)?.readOnly ? { ...property, readOnly: true } : property,
    );
  if (one.required || other.required)
    merged.required = unique([...(one.required ?? []), ...(other.required ?? [])]);
  return merged;
}

/** One schema that allows all that any of the choices does. */
function mergeAnyOf(choices: JsonSchema[]): JsonSchema {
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
    schema.properties = Object.fromEntries(names.map((name) => [name, mergeAnyOf(variants(name))]));
  return filterValues(schema, (value) => value !== undefined);
}

function orNull(schema: JsonSchema): JsonSchema {
  const type = schema.type && unique<JsonType>([...typesOf(schema), 'null']);
  return {
    ...schema,
    ...(type ? { type } : { 'x-nullable': true }),
    ...(schema.enum && { enum: unique([...schema.enum, null]) }),
  };
}
