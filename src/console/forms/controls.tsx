import type { ReactElement } from 'react';
import type { Values } from '../api.js';
import { humanize } from '../ui/formatting.js';
import { DescriptionList, FileLinks, isStoredFile, renderValue } from '../ui/values.js';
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
import { Checkbox, Choices, Field, Group, type LabelProps, type Option, Select, TextArea } from './inputs.js';

interface Slot {
  field: FieldDefinition;
  labelProps: LabelProps;
  /** What the control starts with. */
  value: unknown;
}

const INPUT_TYPES = new Map([
  ['date', 'date'],
  ['time', 'time'],
  ['datetime', 'datetime-local'],
]);

const optionsOf = (field: FieldDefinition): Option[] =>
  choicesOf(field).map(({ value, label }) => ({ value: String(value), label: label ?? String(value) }));

const CONTROLS: Record<ControlKind, (slot: Slot) => ReactElement> = {
  checkbox: ({ labelProps }) => <Checkbox {...labelProps} />,
  choice({ field, labelProps, value }) {
    const [options, chosen] = [optionsOf(field), itemsOf(value).map(String)];
    if (field.multiple || !field.options)
      return (
        <Choices
          {...labelProps}
          type={field.multiple ? 'checkbox' : 'radio'}
          options={options}
          chosen={chosen}
        />
      );
    return (
      <Select {...labelProps} options={[{ value: '', label: '' }, ...options]} defaultValue={chosen[0]} />
    );
  },
  line({ field: { type }, labelProps, value }) {
    const shape = { type: INPUT_TYPES.get(type), defaultValue: String(value ?? '') };
    // A `datetime-local` input would drop a value that has a time zone, so such a value gets a text input.
    if (/[Z+@[]|:.*-/.test(shape.defaultValue)) shape.type = undefined;
    return (
      <Field
        {...labelProps}
        {...shape}
        inputMode={type === 'number' ? 'decimal' : type === 'integer' ? 'numeric' : undefined}
      />
    );
  },
  text: ({ labelProps, value }) => <TextArea {...labelProps} rows={1} defaultValue={String(value ?? '')} />,
  lines: ({ labelProps, value }) => (
    <TextArea
      {...labelProps}
      hint={`${labelProps.hint ?? ''} One a line.`}
      defaultValue={itemsOf(value).join('\n')}
    />
  ),
  json({ field, labelProps, value }) {
    const how = field.type === 'any' ? 'A text, a number, true, false or JSON.' : 'As JSON.';
    const typed = value === undefined || value === null ? '' : JSON.stringify(value, null, 2);
    return (
      <TextArea {...labelProps} rows={1} hint={`${labelProps.hint ?? ''} ${how}`} defaultValue={typed} />
    );
  },
  range({ labelProps, value }) {
    const [from, to] = String(value ?? '').split('/');
    return (
      <Group {...labelProps}>
        <div className="pair">
          <input type="date" name={labelProps.name} aria-label="From" defaultValue={from} />
          <input type="date" name={labelProps.name} aria-label="To" defaultValue={to} />
        </div>
      </Group>
    );
  },
  file: ({ field, labelProps, value }) => (
    <>
      <Field {...labelProps} type="file" multiple={field.multiple} />
      <FileLinks files={itemsOf(value).filter(isStoredFile)} />
    </>
  ),
  group: ({ field, labelProps, value }) => (
    <Group {...labelProps}>
      <div className="nested">
        <Controls fields={field.fields ?? {}} values={Object(value)} within={labelProps.name} />
      </div>
    </Group>
  ),
  fixed: ({ labelProps, value }) => <DescriptionList of={[[labelProps.label, renderValue(value)]]} />,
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
    const { title: label = humanize(name), description: hint, required } = field;
    const labelProps = { name: `${within}.${name}`, label, hint, required };
    return (
      <div key={name}>
        {CONTROLS[controlKindOf(field)]({ field, labelProps, value: initialValueOf(field, values, name) })}
      </div>
    );
  });
}
