import { isValues, own, type Values } from '../../base/values.js';
import type { OpenTask } from '../../engine/model/events.js';
import { type Field, type Fields, fieldsSchema } from '../../schema/fields.js';
import { formatExample } from '../../schema/validate.js';

/** Forms of 2025-06-18 have no multi-select, and label their options with `enumNames` instead of `oneOf`. */
export type FormStyle = '2025-06-18' | 'current';

/** The parameters of `elicitation/create`. */
export interface Form {
  message: string;
  requestedSchema: { type: 'object'; properties: Record<string, Values>; required: string[] };
}

interface Input {
  name: string;
  field: Field;
  required: boolean;
}

/** The style of form that a client can show, if any. A bare `elicitation: {}` means forms. */
export function formStyleOf(capabilities: unknown, revision: string): FormStyle | undefined {
  const elicitation = isValues(capabilities) ? capabilities.elicitation : undefined;
  if (!isValues(elicitation) || (elicitation.url && !elicitation.form)) return undefined;
  return revision <= '2025-06-18' ? '2025-06-18' : 'current';
}

/** A form is flat, so each member of an object becomes an input of its own, with a dotted name. */
function inputsOf(fields: Fields, prefix = '', withinRequired = true): Input[] {
  return Object.entries(fields).flatMap(([name, field]) => {
    const required = withinRequired && !!field.required && field.default === undefined;
    if (!field.fields || field.multiple) return [{ name: prefix + name, field, required }];
    return inputsOf(field.fields, `${prefix}${name}.`, required);
  });
}

function isSupported({ type, multiple, options }: Field, style: FormStyle): boolean {
  if (type === 'file' || type === 'object' || type === 'any') return false;
  return !multiple || (!!options && style === 'current');
}

export function canShow(fields: Fields, style: FormStyle): boolean {
  return inputsOf(fields).every(({ field }) => isSupported(field, style));
}

/** `error` says why the previous answer was not accepted. */
export function formOf(task: OpenTask, fields: Fields, style: FormStyle, error?: string): Form {
  const inputs = inputsOf(fields);
  const files = task.files?.length ? `Files: ${task.files.map(({ name }) => name).join(', ')}` : undefined;
  return {
    message: [task.title, task.details, files, error && `That was not accepted: ${error}`]
      .filter(Boolean)
      .join('\n\n'),
    requestedSchema: {
      type: 'object',
      properties: Object.fromEntries(inputs.map(({ name, field }) => [name, inputSchema(field, style)])),
      required: inputs.filter(({ required }) => required).map(({ name }) => name),
    },
  };
}

function inputSchema(field: Field, style: FormStyle): Values {
  const { title, description, options } = field;
  if (options && field.type !== 'boolean') return choiceSchema(field, options, style);
  const { type, format, minimum, maximum, minLength, maxLength } =
    fieldsSchema({ field }).properties.field ?? {};
  // A form's `date-time` format requires a time zone, which a field's default may lack.
  const formats = { date: 'date', datetime: field.default === undefined ? 'date-time' : undefined };
  const formFormat = own(formats, field.type);
  const example = !formFormat && formatExample(format) && `Written like ${formatExample(format)}.`;
  return {
    type,
    title,
    description: [description, example].filter(Boolean).join(' ') || undefined,
    format: formFormat,
    minimum,
    maximum,
    minLength,
    maxLength,
    default: field.default,
  };
}

/** A form's options are strings. Numeric ones are converted back when the answer is read. */
function choiceSchema(field: Field, options: NonNullable<Field['options']>, style: FormStyle): Values {
  const { title, description, multiple, required } = field;
  const pairs = options.map((option) => (typeof option === 'object' ? option : { value: option }));
  const choices = pairs.map(({ value, label }) => ({ const: String(value), title: label ?? String(value) }));
  const values = choices.map((choice) => choice.const);
  const isLabelled = pairs.some(({ label }) => label);
  const defaults = field.default === undefined ? undefined : [field.default].flat().map(String);
  if (multiple) {
    const items = isLabelled ? { anyOf: choices } : { type: 'string', enum: values };
    return {
      type: 'array',
      title,
      description,
      items,
      minItems: required ? 1 : undefined,
      default: defaults,
    };
  }
  const labelled =
    style === '2025-06-18'
      ? { enum: values, enumNames: choices.map((choice) => choice.title) }
      : { oneOf: choices };
  return {
    type: 'string',
    title,
    description,
    ...(isLabelled ? labelled : { enum: values }),
    default: defaults?.[0],
  };
}

/** Converts the content of a form to the nested values that its task takes. An empty input counts as left out. */
export function valuesFrom(fields: Fields, content: Values, prefix = ''): Values {
  const entries = Object.entries(fields).flatMap(([name, field]): [string, unknown][] => {
    const value = field.fields
      ? valuesFrom(field.fields, content, `${prefix}${name}.`)
      : own(content, prefix + name);
    const isEmpty = isValues(value)
      ? !field.required && Object.keys(value).length === 0
      : value === undefined || value === '';
    return isEmpty ? [] : [[name, value]];
  });
  return Object.fromEntries(entries);
}
