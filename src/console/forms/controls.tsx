import type { ReactElement } from 'react';
import type { Values } from '../api.js';
import { Facts, Files, isStoredFile, shown } from '../ui/values.js';
import { inWords } from '../ui/words.js';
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
import { Checkbox, Choices, Field, Group, type Labelling, type Option, Select, TextArea } from './field.js';

interface Slot {
  field: Definition;
  labelling: Labelling;
  /** What the control starts with. */
  value: unknown;
}

const INPUT_TYPES = new Map([
  ['date', 'date'],
  ['time', 'time'],
  ['datetime', 'datetime-local'],
]);

const optionsOf = (field: Definition): Option[] =>
  choicesOf(field).map(({ value, label }) => ({ value: String(value), label: label ?? String(value) }));

const CONTROLS: Record<Kind, (slot: Slot) => ReactElement> = {
  checkbox: ({ labelling }) => <Checkbox {...labelling} />,
  choice({ field, labelling, value }) {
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
  line({ field: { type }, labelling, value }) {
    const shape = { type: INPUT_TYPES.get(type), defaultValue: String(value ?? '') };
    // A date-time input drops a value with a zone, and so would lose it.
    if (/[Z+@[]|:.*-/.test(shape.defaultValue)) shape.type = undefined;
    return (
      <Field
        {...labelling}
        {...shape}
        inputMode={type === 'number' ? 'decimal' : type === 'integer' ? 'numeric' : undefined}
      />
    );
  },
  text: ({ labelling, value }) => <TextArea {...labelling} rows={1} defaultValue={String(value ?? '')} />,
  lines: ({ labelling, value }) => (
    <TextArea
      {...labelling}
      hint={`${labelling.hint ?? ''} One a line.`}
      defaultValue={itemsOf(value).join('\n')}
    />
  ),
  json({ field, labelling, value }) {
    const how = field.type === 'any' ? 'A text, a number, true, false or JSON.' : 'As JSON.';
    const typed = value === undefined || value === null ? '' : JSON.stringify(value, null, 2);
    return <TextArea {...labelling} rows={1} hint={`${labelling.hint ?? ''} ${how}`} defaultValue={typed} />;
  },
  range({ labelling, value }) {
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
  file: ({ field, labelling, value }) => (
    <>
      <Field {...labelling} type="file" multiple={field.multiple} />
      <Files files={itemsOf(value).filter(isStoredFile)} />
    </>
  ),
  group: ({ field, labelling, value }) => (
    <Group {...labelling}>
      <div className="nested">
        <Controls fields={field.fields ?? {}} values={Object(value)} within={labelling.name} />
      </div>
    </Group>
  ),
  fixed: ({ labelling, value }) => <Facts of={[[labelling.label, shown(value)]]} />,
};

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
  return definitionsOf(fields).map(([name, field]) => {
    const { title: label = inWords(name), description: hint, required } = field;
    const labelling = { name: `${within}.${name}`, label, hint, required };
    return (
      <div key={name}>
        {CONTROLS[kindOf(field)]({ field, labelling, value: heldBy(field, values, name) })}
      </div>
    );
  });
}
