import { isValues, own, type Values } from '../base/values.js';
import type { Fields } from './fields.js';

/** A file, as it is stored in a run's variables. Callers give only the id, and the server fills in the rest. */
export interface FileRecord {
  id: string;
  name: string;
  mimeType: string;
  size: number;
}

export function isFileRecord(value: unknown): value is FileRecord {
  return isValues(value) && typeof value.id === 'string' && typeof value.size === 'number';
}

/** The fields that are files, and the objects that hold some. */
export function fileFields(fields: Fields): Fields {
  const kept = Object.entries(fields).flatMap(
    ([name, { type, fields: inner }]): [string, Fields[string]][] => {
      const below = fileFields(inner ?? {});
      if (type === 'file') return [[name, { type }]];
      return Object.keys(below).length > 0 ? [[name, { type, fields: below }]] : [];
    },
  );
  return Object.fromEntries(kept);
}

/** Applies `convert` to each value that `fields` declare to be a file. */
export function mapFiles(
  fields: Fields,
  values: Values,
  convert: (given: unknown, path: string) => unknown,
  within = '',
): Values {
  const mapped = { ...values };
  for (const [name, field] of Object.entries(fileFields(fields))) {
    const one = (value: unknown, path: string): unknown => {
      if (field.type === 'file') return convert(value, path);
      return isValues(value) ? mapFiles(field.fields ?? {}, value, convert, `${path}.`) : value;
    };
    const given = own(values, name) ?? null;
    if (Array.isArray(given))
      mapped[name] = given.map((item, index) => one(item, `${within}${name}.${index}`));
    else if (given !== null) mapped[name] = one(given, within + name);
  }
  return mapped;
}

export function filesIn(fields: Fields, values: Values): { given: unknown; path: string }[] {
  const found: { given: unknown; path: string }[] = [];
  mapFiles(fields, values, (given, path) => found.push({ given, path }));
  return found;
}
