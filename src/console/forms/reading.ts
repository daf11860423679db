import type { Values } from '../api.js';
import { badField } from '../api-error.js';
import {
  choicesOf,
  type Definition,
  definitionsOf,
  heldBy,
  itemsOf,
  type Kind,
  kindOf,
  VALUES,
} from './definition.js';
import { filesOf, isChanged, textOf } from './entries.js';
import { parseExactly } from './json.js';

export interface Reading {
  form: FormData;
  /** What the form held when it was first shown. */
  first: FormData;
  upload(file: File): Promise<{ id: string }>;
  /** The run's variables as they are now. A start and an `ask` have none. */
  variables?: Values;
  isRefusal?: boolean;
}

interface Slot {
  field: Definition;
  /** Of its control. */
  name: string;
  /** What the server has for the field, or else its default. */
  held: unknown;
}

/** Undefined means that the control is empty. */
const READERS: Record<Kind, (reading: Reading, slot: Slot) => unknown> = {
  checkbox: ({ form }, { name }) => form.has(name),
  choice({ form }, { field, name }) {
    const all = choicesOf(field).map(({ value }) => value);
    const chosen = all.filter((value) => form.getAll(name).includes(String(value)));
    return field.multiple ? chosen : chosen[0];
  },
  // Numbers go as they were typed: the server converts one only where nothing is lost, and names the rest.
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
 * The values to send for a workflow's fields. What a person has not touched is left to the server, which keeps
 * the value or fills in the default. Sent, it would overwrite a newer value, and a `false` would count as the
 * reason of a refusal and route the run on. A checkbox is a verdict, and is always sent.
 */
export async function readControls(reading: Reading, fields: Values): Promise<Values> {
  const entries: [string, unknown][] = [];
  for (const [key, slot] of slotsOf(fields, reading.variables, VALUES)) {
    if (slot.field.isCheckbox || isTouched(reading, slot))
      entries.push([key, (await read(reading, slot)) ?? emptied(slot)]);
    // Where nothing is held, no tick among several choices is an answer too: the empty list.
    else if (slot.held === undefined && !reading.isRefusal) entries.push([key, await read(reading, slot)]);
  }
  return valuesOf(entries);
}

/** An object is replaced whole. So its untouched members go with it, and one that is left out is unset. */
async function readGroup(reading: Reading, group: Slot): Promise<Values | undefined> {
  const entries: [string, unknown][] = [];
  for (const [key, slot] of membersOf(group)) {
    if (isTouched(reading, slot)) {
      const value = await read(reading, slot);
      entries.push([key, value ?? (slot.field.default === undefined ? undefined : emptied(slot))]);
    } else entries.push([key, slot.held === undefined ? await read(reading, slot) : kept(slot)]);
  }
  const values = valuesOf(entries);
  const isBlank = Object.values(values).every((value) => itemsOf(value).length === 0);
  return isBlank && !group.field.required && group.held === undefined ? undefined : values;
}

async function read(reading: Reading, slot: Slot): Promise<unknown> {
  return READERS[kindOf(slot.field)](reading, slot);
}

function isTouched(reading: Reading, slot: Slot): boolean {
  if (kindOf(slot.field) !== 'group') return isChanged(reading.form, reading.first, slot.name);
  return membersOf(slot).some(([, member]) => isTouched(reading, member));
}

/** The server unsets no variable, and only a text and a list have an empty value. */
function emptied({ field, name, held }: Slot): unknown {
  if (held === undefined || held === null) return undefined;
  if (field.multiple) return [];
  if (kindOf(field) === 'text') return '';
  const value = typeof held === 'object' ? JSON.stringify(held) : held;
  throw badField(name, `cannot be emptied. Give a new value, or put back ${value}.`);
}

/** A value of the server's, in the form in which the server takes it. */
function kept(slot: Slot): unknown {
  const { field, held } = slot;
  if (held === undefined || held === null) return undefined;
  if (field.type === 'file') return idsOf(field, itemsOf(held));
  if (!field.fields || field.multiple) return held;
  return valuesOf(membersOf(slot).map(([key, member]) => [key, kept(member)]));
}

function idsOf({ multiple }: Definition, files: unknown[]): unknown {
  const ids = files.map((file) => ({ id: Object(file).id }));
  return multiple ? ids : ids[0];
}

function membersOf({ field, held, name }: Slot): [string, Slot][] {
  return slotsOf(field.fields, Object(held), name);
}

function slotsOf(fields: Values | undefined, values: Values | undefined, within: string): [string, Slot][] {
  return definitionsOf(fields).map(([key, field]) => [
    key,
    { field, name: `${within}.${key}`, held: heldBy(field, values ?? {}, key) },
  ]);
}

function valuesOf(entries: [string, unknown][]): Values {
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
