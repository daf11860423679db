import type { Values } from '../api.js';

type Scalar = string | number | boolean;

/** One field, in the syntax of the config files. */
export interface Definition {
  type: string;
  title?: string;
  description?: string;
  required?: boolean;
  default?: unknown;
  options?: (Scalar | { value: Scalar; label?: string })[];
  multiple?: boolean;
  fields?: Values;
  readOnly?: boolean;
}

/** The kinds of control. Each is shown in `controls.tsx`, and read in `reading.ts`. */
export type Kind = 'fixed' | 'choice' | 'file' | 'group' | 'json' | 'lines' | 'range' | 'text' | 'line';

/** The controls of a workflow's own fields are named below this. */
export const VALUES = 'values';

const YES_OR_NO = [
  { value: true, label: 'Yes' },
  { value: false, label: 'No' },
];

export function kindOf({ type, options, multiple, fields, readOnly }: Definition): Kind {
  if (readOnly) return 'fixed';
  if (options || (type === 'boolean' && !multiple)) return 'choice';
  if (type === 'file') return 'file';
  if (type === 'object' || type === 'any') return fields && !multiple ? 'group' : 'json';
  if (multiple) return 'lines';
  if (type === 'date-range') return 'range';
  return type === 'string' ? 'text' : 'line';
}

export function definitionsOf(fields: Values = {}): [string, Definition][] {
  return Object.entries(fields).map(([name, given]) => [name, Object(given)]);
}

export function choicesOf({ options = YES_OR_NO }: Definition): { value: Scalar; label?: string }[] {
  return options.map((option) => (typeof option === 'object' ? option : { value: option }));
}

export function itemsOf(value: unknown): unknown[] {
  return [value ?? []].flat();
}

/** What a field holds until a person changes it. */
export function heldBy(field: Definition, values: Values, name: string): unknown {
  return Object.hasOwn(values, name) ? values[name] : field.default;
}
