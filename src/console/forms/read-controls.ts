import type { Values } from '../api.js';
import { badField } from '../api-error.js';
import {
  type ControlKind,
  choicesOf,
  controlKindOf,
  definitionsOf,
  type FieldDefinition,
  initialValueOf,
  itemsOf,
  VALUES,
} from './field-definitions.js';
import { filesOf, isChanged, parseExactly, textOf } from './form-data.js';

export interface Submission {
  form: FormData;
  /** What the form held when it was first shown. */
  first: FormData;
  upload(file: File): Promise<{ id: string }>;
  /** The run's variables as they are now. A start and an `ask` have none. */
  variables?: Values;
  isRefusal?: boolean;
}

interface Slot {
  field: FieldDefinition;
  /** The name of its control. */
  name: string;
  /** What the server has for the field, or else its default. */
  current: unknown;
}

/** Undefined means that the control is empty. */
const READERS: Record<ControlKind, (submission: Submission, slot: Slot) => unknown> = {
  checkbox: ({ form }, { name }) => form.has(name),
  choice({ form }, { field, name }) {
    const all = choicesOf(field).map(({ value }) => value);
    const chosen = all.filter((value) => form.getAll(name).includes(String(value)));
    return field.multiple ? chosen : chosen[0];
  },
  // Numbers are sent as typed. The server converts them if that is exact, and otherwise reports an error.
  line: ({ form }, { name }) => textOf(form, name),
  text: ({ form }, { name }) => textOf(form, name),
  lines: ({ form }, { name }) => textOf(form, name)?.split(/\s*\n\s*/),
  json({ form }, { name }) {
    const typed = textOf(form, name);
    const value = parseExactly(typed ?? '');
    // The server takes null for absent.
    return value === null ? undefined : (value ?? typed);
  },
  range: ({ form }, { name }) => form.getAll(name).filter(Boolean).join('/') || undefined,
  async file({ form, upload }, { field, name }) {
    const uploaded = await Promise.all(filesOf(form, name).map(upload)).catch((error: Error) => {
      throw badField(name, `was not uploaded. ${error.message}`);
    });
    return uploaded.length > 0 ? idsOf(field, uploaded) : undefined;
  },
  group: readGroup,
  fixed: () => undefined,
};

/**
 * The values to send for a workflow's fields. An untouched field is left out, and the server keeps its value or applies
 * the default. Sending it could overwrite a newer value, and a `false` would count as the reason for a refusal and
 * route the run. A checkbox is a verdict, so it is always sent.
 */
export async function readControls(submission: Submission, fields: Values): Promise<Values> {
  const entries: [string, unknown][] = [];
  for (const [key, slot] of slotsOf(fields, submission.variables, VALUES)) {
    if (slot.field.isCheckbox || isTouched(submission, slot))
      entries.push([key, (await read(submission, slot)) ?? emptyValue(slot)]);
    // If the field has no value yet, ticking none of its choices is an answer too: the empty list.
    else if (slot.current === undefined && !submission.isRefusal)
      entries.push([key, await read(submission, slot)]);
  }
  return valuesOf(entries);
}

/**
 * The server replaces an object as a whole, so its untouched members are sent too. A member that is left out is unset.
 */
async function readGroup(submission: Submission, group: Slot): Promise<Values | undefined> {
  const entries: [string, unknown][] = [];
  for (const [key, slot] of membersOf(group)) {
    if (isTouched(submission, slot)) {
      const value = await read(submission, slot);
      entries.push([key, value ?? (slot.field.default === undefined ? undefined : emptyValue(slot))]);
    } else
      entries.push([key, slot.current === undefined ? await read(submission, slot) : unchangedValue(slot)]);
  }
  const values = valuesOf(entries);
  const isBlank = Object.values(values).every((value) => itemsOf(value).length === 0);
  return isBlank && !group.field.required && group.current === undefined ? undefined : values;
}

async function read(submission: Submission, slot: Slot): Promise<unknown> {
  return READERS[controlKindOf(slot.field)](submission, slot);
}

function isTouched(submission: Submission, slot: Slot): boolean {
  if (controlKindOf(slot.field) !== 'group') return isChanged(submission.form, submission.first, slot.name);
  return membersOf(slot).some(([, member]) => isTouched(submission, member));
}

/**
 * The value for a field that the person has cleared. A variable cannot be unset, and only a string or a list can be
 * empty.
 */
function emptyValue({ field, name, current }: Slot): unknown {
  if (current === undefined || current === null) return undefined;
  if (field.multiple) return [];
  if (controlKindOf(field) === 'text') return '';
  const value = typeof current === 'object' ? JSON.stringify(current) : current;
  throw badField(name, `cannot be emptied. Give a new value, or put back ${value}.`);
}

/** A field's current value, converted to the form that the server takes as input. */
function unchangedValue(slot: Slot): unknown {
  const { field, current } = slot;
  if (current === undefined || current === null) return undefined;
  if (field.type === 'file') return idsOf(field, itemsOf(current));
  if (!field.fields || field.multiple) return current;
  return valuesOf(membersOf(slot).map(([key, member]) => [key, unchangedValue(member)]));
}

function idsOf({ multiple }: FieldDefinition, files: unknown[]): unknown {
  const ids = files.map((file) => ({ id: Object(file).id }));
  return multiple ? ids : ids[0];
}

function membersOf({ field, current, name }: Slot): [string, Slot][] {
  return slotsOf(field.fields, Object(current), name);
}

function slotsOf(fields: Values | undefined, values: Values | undefined, within: string): [string, Slot][] {
  return definitionsOf(fields).map(([key, field]) => [
    key,
    { field, name: `${within}.${key}`, current: initialValueOf(field, values ?? {}, key) },
  ]);
}

function valuesOf(entries: [string, unknown][]): Values {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
