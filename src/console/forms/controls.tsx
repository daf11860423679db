import type { ReactElement } from 'react';
import { Refusal, type Values } from '../api.js';
import { Facts, Files, isStoredFile, shown } from '../ui/values.js';
import { inWords } from '../ui/words.js';
import { VALUES } from './faults.js';
import { Choices, Field, Group, type Labelling, type Option, Select, TextArea } from './field.js';
import { filesOf, upload } from './files.js';
import { textOf } from './form.js';

type Scalar = string | number | boolean;

/** One field, in the syntax of the config files. */
interface Definition {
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

interface Slot {
  field: Definition;
  labelling: Labelling;
  /** What the control starts with. */
  value: unknown;
}

/** How a kind of field is shown, and read again. Undefined means that it was left empty. */
interface Control {
  show(slot: Slot): ReactElement;
  read(form: FormData, slot: Slot): unknown;
}

const INPUT_TYPES = new Map([
  ['date', 'date'],
  ['time', 'time'],
  ['datetime', 'datetime-local'],
]);
const YES_OR_NO = [
  { value: true, label: 'Yes' },
  { value: false, label: 'No' },
];

const itemsOf = (value: unknown): unknown[] => [value ?? []].flat();
const choicesOf = ({ options = YES_OR_NO }: Definition): { value: Scalar; label?: string }[] =>
  options.map((option) => (typeof option === 'object' ? option : { value: option }));
const optionsOf = (field: Definition): Option[] =>
  choicesOf(field).map(({ value, label }) => ({ value: String(value), label: label ?? String(value) }));

const choice: Control = {
  show({ field, labelling, value }) {
    const [options, chosen] = [optionsOf(field), itemsOf(value).map(String)];
    if (field.multiple || !field.options)
      return (
        <Choices
          {...labelling}
          type={field.multiple ? 'checkbox' : 'radio'}
          options={options}
          chosen={chosen}
        />
      );
    return (
      <Select {...labelling} options={[{ value: '', label: '' }, ...options]} defaultValue={chosen[0]} />
    );
  },
  read(form, { field, labelling }) {
    const all = choicesOf(field).map(({ value }) => value);
    const chosen = all.filter((value) => form.getAll(labelling.name).includes(String(value)));
    return field.multiple ? chosen : chosen[0];
  },
};

/** Numbers go as they were typed: the server converts one only where nothing is lost, and names the rest. */
const line: Control = {
  show({ field: { type }, labelling, value }) {
    const shape = { type: INPUT_TYPES.get(type), defaultValue: String(value ?? '') };
    // A date-time input drops a value with an offset, and so would lose it.
    if (/Z|\+|:.*-/.test(shape.defaultValue)) shape.type = undefined;
    return (
      <Field
        {...labelling}
        {...shape}
        inputMode={type === 'number' ? 'decimal' : type === 'integer' ? 'numeric' : undefined}
      />
    );
  },
  read: (form, { labelling }) => textOf(form, labelling.name),
};

const text: Control = {
  show: ({ labelling, value }) => <TextArea {...labelling} rows={1} defaultValue={String(value ?? '')} />,
  read: (form, { labelling, value }) => textOf(form, labelling.name) ?? (value ? '' : undefined),
};

const lines: Control = {
  show: ({ labelling, value }) => (
    <TextArea
      {...labelling}
      hint={`${labelling.hint ?? ''} One a line.`}
      defaultValue={itemsOf(value).join('\n')}
    />
  ),
  read: (form, { labelling }) => textOf(form, labelling.name)?.split(/\s*\n\s*/),
};

const json: Control = {
  show({ field, labelling, value }) {
    const how = field.type === 'any' ? 'A text, a number, true, false or JSON.' : 'As JSON.';
    const typed = value === undefined || value === null ? '' : JSON.stringify(value, null, 2);
    return <TextArea {...labelling} rows={1} hint={`${labelling.hint ?? ''} ${how}`} defaultValue={typed} />;
  },
  read(form, { labelling }) {
    const typed = textOf(form, labelling.name);
    try {
      // A long number is an id, and must not be rounded.
      return /^\d{16,}$/.test(typed ?? '') ? typed : JSON.parse(typed ?? '');
    } catch {
      return typed;
    }
  },
};

const range: Control = {
  show({ labelling, value }) {
    const [from, to] = String(value ?? '').split('/');
    return (
      <Group {...labelling}>
        <div className="pair">
          <input type="date" name={labelling.name} aria-label="From" defaultValue={from} />
          <input type="date" name={labelling.name} aria-label="To" defaultValue={to} />
        </div>
      </Group>
    );
  },
  read: (form, { labelling }) => form.getAll(labelling.name).filter(Boolean).join('/') || undefined,
};

const file: Control = {
  show: ({ field, labelling, value }) => (
    <>
      <Field {...labelling} type="file" multiple={field.multiple} />
      <Files files={itemsOf(value).filter(isStoredFile)} />
    </>
  ),
  async read(form, { field, labelling: { name }, value }) {
    const uploaded = await Promise.all(filesOf(form, name).map(upload)).catch((error: Error) => {
      throw new Refusal(400, { problems: [{ field: name, message: `was not uploaded. ${error.message}` }] });
    });
    const ids = (uploaded.length > 0 ? uploaded : itemsOf(value).filter(isStoredFile)).map(({ id }) => ({
      id,
    }));
    return field.multiple && ids.length > 0 ? ids : ids[0];
  },
};

const group: Control = {
  show: ({ field, labelling, value }) => (
    <Group {...labelling}>
      <div className="nested">
        <Controls fields={field.fields ?? {}} values={Object(value)} within={labelling.name} />
      </div>
    </Group>
  ),
  async read(form, { field, labelling, value }) {
    const values = await readControls(form, field.fields ?? {}, Object(value), labelling.name);
    return Object.keys(values).length > 0 || field.required ? values : undefined;
  },
};

const fixed: Control = {
  show: ({ labelling, value }) => <Facts of={[[labelling.label, shown(value)]]} />,
  read: () => undefined,
};

function controlOf({ type, options, multiple, fields, readOnly }: Definition): Control {
  if (readOnly) return fixed;
  if (options || (type === 'boolean' && !multiple)) return choice;
  if (type === 'file') return file;
  if (type === 'object' || type === 'any') return fields && !multiple ? group : json;
  if (multiple) return lines;
  if (type === 'date-range') return range;
  return type === 'string' ? text : line;
}

function slotsOf(fields: Values, values: Values, within: string): [string, Slot][] {
  return Object.entries(fields).map(([name, given]) => {
    const field: Definition = Object(given);
    const { title = inWords(name), description: hint, required } = field;
    const value = Object.hasOwn(values, name) ? values[name] : field.default;
    return [name, { field, value, labelling: { name: `${within}.${name}`, label: title, hint, required } }];
  });
}

/** The controls for a workflow's fields, filled in with `values`. */
export function Controls({
  fields,
  values = {},
  within = VALUES,
}: {
  fields: Values;
  values?: Values;
  within?: string;
}): ReactElement[] {
  return slotsOf(fields, values, within).map(([name, slot]) => (
    <div key={name}>{controlOf(slot.field).show(slot)}</div>
  ));
}

export async function readControls(
  form: FormData,
  fields: Values,
  values: Values = {},
  within: string = VALUES,
): Promise<Values> {
  const entries: [string, unknown][] = [];
  for (const [name, slot] of slotsOf(fields, values, within))
    entries.push([name, await controlOf(slot.field).read(form, slot)]);
  return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
}
