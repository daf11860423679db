import { date, dateAndTime, time } from 'feelin';
import { isValues, mapValues, own } from '../base/values.js';
import type { Field, FieldType } from '../schema/fields.js';

const withSeconds = (text: string): string => text.replace(/(^|T)(\d\d:\d\d)(?!:)/, '$1$2:00');

const READERS: Partial<Record<FieldType, (text: string) => unknown>> = {
  date: (text) => date(text),
  time: (text) => time(withSeconds(text)),
  datetime: (text) => dateAndTime(withSeconds(text)),
};

/** A stored value as FEEL sees it: a date field is a date, and a field that was left out is null. */
export function asFeel(value: unknown, field: Field): unknown {
  const { fields } = field;
  if (Array.isArray(value)) return value.map((item) => asFeel(item, field));
  if (typeof value === 'string') return READERS[field.type]?.(value) ?? value;
  if (!fields || !isValues(value)) return value;
  return { ...value, ...mapValues(fields, (inner, name) => asFeel(own(value, name) ?? null, inner)) };
}
