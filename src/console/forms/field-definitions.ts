import type { Values } from '../api.js';

type Scalar = string | number | boolean;

/** One field, in the syntax of the config files. */
export interface FieldDefinition {
  type: string;
  title?: string;
  description?: string;
  required?: boolean;
  default?: unknown;
  options?: (Scalar | { value: Scalar; label?: string })[];
  multiple?: boolean;
  fields?: Values;
  readOnly?: boolean;
  /** Set by the console on a boolean verdict, which is false unless it is ticked. */
  isCheckbox?: boolean;
}

/** The kinds of control. `controls.tsx` renders each, and `read-controls.ts` reads it. */
export type ControlKind =
  'fixed' | 'checkbox' | 'choice' | 'file' | 'group' | 'json' | 'lines' | 'range' | 'text' | 'line';

/** The prefix of the names of the controls for a workflow's own fields. */
export const VALUES = 'values';

const YES_OR_NO = [
  { value: true, label: 'Yes' },
  { value: false, label: 'No' },
];

export function controlKindOf({
  type,
  options,
  multiple,
  fields,
  readOnly,
  isCheckbox,
}: FieldDefinition): ControlKind {
  if (readOnly) return 'fixed';
  if (isCheckbox) return 'checkbox';
  if (options || (type === 'boolean' && !multiple)) return 'choice';
  if (type === 'file') return 'file';
  if (type === 'object' || type === 'any') return fields && !multiple ? 'group' : 'json';
  if (multiple) return 'lines';
  if (type === 'date-range') return 'range';
  return type === 'string' ? 'text' : 'line';
}

export function definitionsOf(fields: Values = {}): [string, FieldDefinition][] {
  return Object.entries(fields).map(([name, given]) => [name, Object(given)]);
}

/**
 * A task's fields, changed so that each verdict must be given explicitly: it has no default, and is a checkbox or is
 * required.
 */
export function withBlankVerdicts(fields: Values, verdicts: string[]): Values {
  const blank = (field: FieldDefinition): FieldDefinition => {
    const isCheckbox = field.type === 'boolean' && !field.options && !field.multiple;
    return { ...field, default: undefined, isCheckbox, required: !isCheckbox };
  };
  return Object.fromEntries(
    definitionsOf(fields).map(([name, field]) => [name, verdicts.includes(name) ? blank(field) : field]),
  );
}

export function choicesOf({ options = YES_OR_NO }: FieldDefinition): { value: Scalar; label?: string }[] {
  return options.map((option) => (typeof option === 'object' ? option : { value: option }));
}

export function itemsOf(value: unknown): unknown[] {
  return [value ?? []].flat();
}

/** A field's value before the person changes it. */
export function initialValueOf(field: FieldDefinition, values: Values, name: string): unknown {
  return Object.hasOwn(values, name) ? values[name] : field.default;
}
