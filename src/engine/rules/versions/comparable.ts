import { filterValues, mapValues, type Values } from '../../../base/values.js';
import type { Fields } from '../../../schema/fields.js';
import type { Assignment } from '../../model/task.js';

// Parts of a node in a form that is equal for two versions which differ only in wording, order or written-out defaults.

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
