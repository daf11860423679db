import { filterValues, mapValues, type Values } from '../../../base/values.js';
import type { Fields } from '../../../schema/fields.js';
import type { Assignment } from '../../model/task.js';

// Normalizes parts of a node, so that two versions are equal if they differ only in wording, order or explicit
// defaults.

export function comparableAssignment(by: Assignment | undefined): Values | undefined {
  return by && withoutFalse(by);
}

export function comparableFields(fields: Fields): Values {
  return mapValues(fields, ({ title: _, description: __, ...field }) => ({
    ...withoutFalse(field),
    default: field.default,
    options: field.options?.map((one) => JSON.stringify(typeof one === 'object' ? one.value : one)).sort(),
    fields: field.fields && comparableFields(field.fields),
  }));
}

/** A flag that is false means the same as one that is left out. */
export function withoutFalse(keys: object): Values {
  return filterValues<unknown>({ ...keys }, (value) => value !== false);
}
