import { ANY_TIME } from '../base/dates.js';
import { messageOf } from '../base/errors.js';
import type { Place } from '../base/problems.js';
import { isValues, mapValues, own, type Values } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import { readSchedule } from '../engine/flow/schedule.js';
import type { Mapping } from '../engine/model/graph.js';
import { type Expression, literal, parse, readsOf, type Source } from '../expressions/expression.js';
import { compileValue } from '../expressions/template.js';
import { coerceValues } from '../schema/coerce.js';
import { type Field, type Fields, fieldsSchema } from '../schema/fields.js';
import { violations } from '../schema/validate.js';
import { keepSpelling, lostSpelling, schemaAt, spellingOf } from '../schema/yaml-spelling.js';

/** Compiles a value that an author wrote in YAML, and reports any error at its line. */
export function valueAt(value: unknown, place: Place): Expression {
  if (Array.isArray(value))
    return { kind: 'list', items: value.map((item, index) => valueAt(item, place.at(index))) };
  if (isValues(value)) return { kind: 'map', entries: mappingAt(value, place) };
  try {
    return compileValue(value);
  } catch (error) {
    const wasSplit = String(value).split('(').length !== String(value).split(')').length;
    const hint = wasSplit
      ? ' Inside { }, YAML ends a value at a comma: put quotes around the expression.'
      : '';
    place.error(`The expression ${quote(value)} cannot be read: ${messageOf(error)}.${hint}`);
    return literal(null);
  }
}

export function mappingAt(values: Values | undefined, place: Place): Mapping {
  return mapValues(values ?? {}, (value, key) => valueAt(value, place.at(key)));
}

/** Warns where YAML loses a number's spelling: 4100.10 is read as 4100.1, which is wrong if it was meant as an id. */
export function warnOfSpelling(value: unknown, place: Place): void {
  if (Array.isArray(value) || isValues(value))
    for (const [key, item] of Object.entries(value)) warnOfSpelling(item, place.at(key));
  const spelling = typeof value === 'number' && lostSpelling(value, place.written);
  if (spelling)
    place.warn(
      `${spelling} is read as the number ${value}. Put quotes around it if it is text, or else write ${value}.`,
    );
}

/** A condition is FEEL whether or not it starts with `=`. */
export function conditionAt(text: string | boolean, place: Place): Source {
  if (/^\s*\{\{/.test(String(text))) place.error('A condition is FEEL as it stands. Leave {{ }} out.');
  try {
    return parse('feel', String(text).replace(/^\s*=/, ''));
  } catch (error) {
    place.error(`The condition ${quote(text)} cannot be read: ${messageOf(error)}.`);
    return parse('feel', 'false');
  }
}

export function scheduleAt(text: string, place: Place): Expression {
  const expression = valueAt(text, place);
  try {
    if (expression.kind === 'literal') readSchedule(expression.value, ANY_TIME);
  } catch (error) {
    place.error(messageOf(error));
  }
  return expression;
}

/**
 * Checks that each default and option fits its field, which the file's schema cannot do, and converts them to the
 * field's type.
 */
export function checkFields(fields: Fields, place: Place): Fields {
  for (const [name, field] of Object.entries(fields)) {
    field.options &&= field.options.map((option, index) =>
      optionOf(option, field, place.at(name, 'options', index)),
    );
    if (field.default !== undefined) field.default = defaultOf(name, field, place.at(name, 'default'));
    for (const [index, option] of (field.options ?? []).entries()) {
      const value = typeof option === 'object' ? option.value : option;
      const [fault] = violations(fieldsSchema({ [name]: { type: field.type } }), { [name]: value });
      if (fault) place.at(name, 'options', index).error(`This option of ${name} ${fault.message}`);
    }
    if ((field.min ?? -Infinity) > (field.max ?? Infinity)) place.at(name, 'min').error('min is above max.');
    if (field.fields && field.type !== 'object') place.at(name, 'fields').error('Only an object has fields.');
    if ((field.min ?? field.max) !== undefined && !['string', 'number', 'integer'].includes(field.type))
      place.at(name, field.min === undefined ? 'max' : 'min').error('min and max are for numbers and text.');
    if (field.type === 'file' && field.default !== undefined)
      place.at(name, 'default').error('A file has no default.');
    if (field.fields) checkFields(field.fields, place.at(name, 'fields'));
  }
  return fields;
}

type Option = NonNullable<Field['options']>[number];

function optionOf(option: Option, field: Field, place: Place): Option {
  if (field.type !== 'string') return option;
  if (typeof option !== 'object') return spellingOf(option, place.written) ?? option;
  return { ...option, value: spellingOf(option.value, place.at('value').written) ?? option.value };
}

function defaultOf(name: string, field: Field, place: Place): unknown {
  const schema = fieldsSchema({ [name]: field });
  const spelled = keepSpelling(schemaAt(schema, name), field.default, place.written);
  const values = coerceValues(schema, { [name]: spelled });
  const [fault] = violations(schema, values);
  if (fault) place.error(`This value of ${name} ${fault.message}`);
  return values[name];
}

/** The names that an expression may read, each with its properties where those are known. */
export type KnownNames = Record<string, string[] | undefined>;

/** Reports the unknown names in an expression. `later` has steps that exist, but cannot have run by then. */
export function checkNames(
  expression: Expression,
  known: KnownNames,
  place: Place,
  later: string[] = [],
): void {
  if (expression.kind === 'map') {
    for (const [key, entry] of Object.entries(expression.entries))
      checkNames(entry, known, place.at(key), later);
    return;
  }
  if (expression.kind === 'literal') {
    const [path, name = '', property = ''] = String(expression.value).match(/^(\w+)\.(\w+)[\w.]*$/) ?? [];
    if (own(known, name)?.includes(property))
      place.warn(`${quote(path)} is taken as text. For its value, write "= ${path}".`);
  }
  const { free, paths } = readsOf(expression);
  for (const name of free.filter((read) => !Object.hasOwn(known, read))) {
    if (later.includes(name)) place.error(`The step ${quote(name)} cannot have run before this is read.`);
    else if (known.input?.includes(name))
      place.error(`The name ${quote(name)} is unknown here. Write input.${name}.`);
    else place.error(`The name ${quote(name)} is unknown here.${suggest(name, Object.keys(known))}`);
  }
  for (const [name, property] of paths) {
    const properties = own(known, name);
    if (properties && !properties.includes(property)) {
      place.error(`${name} has no ${quote(property)}.${suggest(property, properties)}`);
    }
  }
}
