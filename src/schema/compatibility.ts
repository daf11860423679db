import { isDeepStrictEqual } from 'node:util';
import { isValues, own } from '../base/values.js';
import { quoteAll } from '../base/wording.js';
import { type JsonSchema, type JsonType, typesOf } from './json-schema.js';

/** What a change does to one field. `path` is dotted, and `[]` stands for the items of a list. */
export interface FieldChange {
  path: string;
  change: string;
}

const FLOORS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];
const CEILINGS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
/** Keywords whose strictness cannot be compared, so any change to one counts as stricter. */
const RULES = ['pattern', 'const', 'multipleOf', 'uniqueItems', 'anyOf', 'oneOf', 'allOf', 'not'];
const FORMAT_NAMES: Record<string, string> = { 'local-time': 'time', 'local-date-time': 'datetime' };

/** The ways in which input that `before` accepted would be refused or ignored by `after`. */
export function inputChanges(before: JsonSchema, after: JsonSchema, path = ''): FieldChange[] {
  const here = (changes: string[]): FieldChange[] => changes.map((change) => ({ path, change }));
  if (!acceptsTypesOf(after, before) || (after.format && after.format !== before.format))
    return here([describeTypeChange(before, after)]);
  const fields = fieldsOf(before).flatMap(([name, old]) => {
    const next = own(after.properties, name);
    return next
      ? inputChanges(old, next, below(path, name))
      : [{ path: below(path, name), change: 'is removed' }];
  });
  const demanded = requiredBy(after)
    .filter((name) => !requiredBy(before).includes(name))
    .map((name) => below(path, name));
  const [others, nextOthers] = [before.additionalProperties, after.additionalProperties];
  return [
    ...here(narrowings(before, after)),
    ...demanded.map((field) => ({ path: field, change: 'is now required' })),
    ...fields.filter((found) => !(demanded.includes(found.path) && found.change === NOT_BLANK)),
    ...(after.items ? inputChanges(before.items ?? {}, after.items, `${path}[]`) : []),
    ...(isValues(nextOthers) && others !== false
      ? inputChanges(isValues(others) ? others : {}, nextOthers, below(path, '*'))
      : []),
  ];
}

/**
 * The ways in which `after` could break a caller that read `before`. A part of unknown shape is assumed to be
 * compatible.
 */
export function outputChanges(before: JsonSchema, after: JsonSchema, path = ''): FieldChange[] {
  if (after.type && !acceptsTypesOf(before, after))
    return [{ path, change: describeTypeChange(before, after) }];
  const fields = (after.properties ? fieldsOf(before) : []).flatMap(([name, old]) => {
    const [next, field] = [own(after.properties, name), below(path, name)];
    if (!next) return [{ path: field, change: 'is removed' }];
    const isLess = before.required?.includes(name) && !after.required?.includes(name);
    return [
      ...(isLess ? [{ path: field, change: 'may now be absent' }] : []),
      ...outputChanges(old, next, field),
    ];
  });
  return [
    ...fields,
    ...(before.items && after.items ? outputChanges(before.items, after.items, `${path}[]`) : []),
  ];
}

/** Not reported for a field that has become required, since that implies it. */
const NOT_BLANK = 'may no longer be empty';

function narrowings(before: JsonSchema, after: JsonSchema): string[] {
  const isTighter = (keyword: string, sign: number): boolean =>
    after[keyword] !== undefined &&
    (before[keyword] === undefined || sign * Number(after[keyword]) > sign * Number(before[keyword]));
  const isEmptiness = (keyword: string): boolean =>
    (/^min(Length|Items)$/.test(keyword) && after[keyword] === 1) ||
    (keyword === 'pattern' && after['x-expected'] === 'must not be blank');
  const floors = FLOORS.filter((keyword) => isTighter(keyword, 1));
  const rules = RULES.filter(
    (keyword) => keyword in after && !isDeepStrictEqual(before[keyword], after[keyword]),
  );
  const lost = before.enum?.filter((value) => !after.enum?.some((other) => isDeepStrictEqual(value, other)));
  const isClosed = after.additionalProperties === false && before.additionalProperties !== false;
  return [
    ...(after.enum && !lost ? [`now takes only ${quoteAll(after.enum)}`] : []),
    ...(after.enum && lost?.length ? [`has fewer options, having lost ${quoteAll(lost)}`] : []),
    ...([...floors, ...rules].some(isEmptiness) ? [NOT_BLANK] : []),
    ...floors
      .filter((keyword) => !isEmptiness(keyword))
      .map((keyword) => `has a higher min, ${after[keyword]}`),
    ...CEILINGS.filter((keyword) => isTighter(keyword, -1)).map(
      (keyword) => `has a lower max, ${after[keyword]}`,
    ),
    ...rules.filter((keyword) => !isEmptiness(keyword)).map((keyword) => `must meet a new ${keyword}`),
    ...(isClosed ? ['now takes only the fields that it lists'] : []),
  ];
}

/** Whether every type of `narrow` is one of `wide`. A schema with no type has them all. */
function acceptsTypesOf(wide: JsonSchema, narrow: JsonSchema): boolean {
  const has = (type: JsonType): boolean =>
    typesOf(wide).includes(type) || (type === 'integer' && typesOf(wide).includes('number'));
  return !wide.type || (!!narrow.type && typesOf(narrow).every(has));
}

function describeTypeChange(before: JsonSchema, after: JsonSchema): string {
  const [wasList, isList] = [before.type === 'array', after.type === 'array'];
  if (wasList !== isList) return isList ? 'is now a list' : 'is no longer a list';
  const format = after.format && (own(FORMAT_NAMES, after.format) ?? after.format);
  return `is now of the type ${format ?? typesOf(after).join(' or ')}`;
}

function requiredBy({ required = [], properties }: JsonSchema): string[] {
  const acting = properties?.userId?.['x-acting-user'] === 'required' ? ['userId'] : [];
  return [...new Set([...required, ...acting])].filter(
    (name) => own(properties, name)?.default === undefined,
  );
}

function fieldsOf({ properties = {} }: JsonSchema): [string, JsonSchema][] {
  return Object.entries(properties);
}

function below(path: string, name: string): string {
  return path ? `${path}.${name}` : name;
}
