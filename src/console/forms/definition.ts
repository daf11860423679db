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
  /** The console's own mark for a true-or-false verdict, which is false unless it is ticked. */
  isCheckbox?: boolean;
}

/** The kinds of control. Each is shown in `controls.tsx`, and read in `reading.ts`. */
export type Kind =
  'fixed' | 'checkbox' | 'choice' | 'file' | 'group' | 'json' | 'lines' | 'range' | 'text' | 'line';

/** The controls of a workflow's own fields are named below this. */
export const VALUES = 'values';

const YES_OR_NO = [
  { value: true, label: 'Yes' },
  { value: false, label: 'No' },
];

export function kindOf({ type, options, multiple, fields, readOnly, isCheckbox }: Definition): Kind {
  if (readOnly) return 'fixed';
  if (isCheckbox) return 'checkbox';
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

/** A task's fields, with each verdict made to be given afresh: it has no default, and is a checkbox or is required. */
export function withBlankVerdicts(fields: Values, verdicts: string[]): Values {
  const blank = (field: Definition): Definition => {
    const isCheckbox = field.type === 'boolean' && !field.options && !field.multiple;
    return { ...field, default: undefined, isCheckbox, required: !isCheckbox };
  };
  return Object.fromEntries(
    definitionsOf(fields).map(([name, field]) => [name, verdicts.includes(name) ? blank(field) : field]),
  );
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
