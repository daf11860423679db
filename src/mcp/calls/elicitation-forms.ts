import { isValues, own, type Values } from '../../base/values.js';
import type { OpenTask } from '../../engine/model/events.js';
import type { Field, Fields } from '../../schema/fields.js';
import { fieldsSchema } from '../../schema/fields.js';
import { formatExample } from '../../schema/validate.js';

/** The forms of 2025-06-18 have no multi-select, and label their options in another way. */
export type FormStyle = 'first' | 'current';

/** The parameters of `elicitation/create`. */
export interface Form {
  message: string;
  requestedSchema: { type: 'object'; properties: Record<string, Values>; required: string[] };
}

interface Box {
  name: string;
  field: Field;
  required: boolean;
}

/** The style of form that a client can show, if any. A bare `elicitation: {}` means forms. */
export function formStyleOf(capabilities: unknown, revision: string): FormStyle | undefined {
  const elicitation = isValues(capabilities) ? capabilities.elicitation : undefined;
  if (!isValues(elicitation) || (elicitation.url && !elicitation.form)) return undefined;
  return revision <= '2025-06-18' ? 'first' : 'current';
}

/** A form is flat, so an object's fields each get a box, under a dotted name. */
function boxesOf(fields: Fields, prefix = '', withinRequired = true): Box[] {
  return Object.entries(fields).flatMap(([name, field]) => {
    const required = withinRequired && !!field.required && field.default === undefined;
    if (!field.fields || field.multiple) return [{ name: prefix + name, field, required }];
    return boxesOf(field.fields, `${prefix}${name}.`, required);
  });
}

function fits({ type, multiple, options }: Field, style: FormStyle): boolean {
  if (type === 'file' || type === 'object' || type === 'any') return false;
  return !multiple || (!!options && style === 'current');
}

export function canShow(fields: Fields, style: FormStyle): boolean {
  return boxesOf(fields).every(({ field }) => fits(field, style));
}

/** `fault` is what was wrong with the answer before. */
export function formOf(task: OpenTask, fields: Fields, style: FormStyle, fault?: string): Form {
  const boxes = boxesOf(fields);
  const files = task.files?.length ? `Files: ${task.files.map(({ name }) => name).join(', ')}` : undefined;
  return {
    message: [task.title, task.details, files, fault && `That was not accepted: ${fault}`]
      .filter(Boolean)
      .join('\n\n'),
    requestedSchema: {
      type: 'object',
      properties: Object.fromEntries(boxes.map(({ name, field }) => [name, boxSchema(field, style)])),
      required: boxes.filter(({ required }) => required).map(({ name }) => name),
    },
  };
}

function boxSchema(field: Field, style: FormStyle): Values {
  const { title, description, options, multiple, required } = field;
  if (options && field.type !== 'boolean') {
    // Options are text in a form. Reading the answer turns them back into numbers.
    const pairs = options.map((option) => (typeof option === 'object' ? option : { value: option }));
    const choices = pairs.map(({ value, label }) => ({
      const: String(value),
      title: label ?? String(value),
    }));
    const [values, isLabelled] = [choices.map((choice) => choice.const), pairs.some(({ label }) => label)];
    const fallback = field.default === undefined ? undefined : [field.default].flat().map(String);
    if (multiple) {
      const items = isLabelled ? { anyOf: choices } : { type: 'string', enum: values };
      return {
        type: 'array',
        title,
        description,
        items,
        minItems: required ? 1 : undefined,
        default: fallback,
      };
    }
    const labelled =
      style === 'first'
        ? { enum: values, enumNames: choices.map((choice) => choice.title) }
        : { oneOf: choices };
    return {
      type: 'string',
      title,
      description,
      ...(isLabelled ? labelled : { enum: values }),
      default: fallback?.[0],
    };
  }
  const { type, format, minimum, maximum, minLength, maxLength } =
    fieldsSchema({ field }).properties.field ?? {};
  // A form's date-time has a zone, which a default need not.
  const known = own(
    { date: 'date', datetime: field.default === undefined ? 'date-time' : undefined },
    field.type,
  );
  const example = !known && formatExample(format) && `Written like ${formatExample(format)}.`;
  const note = [description, example].filter(Boolean).join(' ') || undefined;
  return {
    type,
    title,
    description: note,
    format: known,
    minimum,
    maximum,
    minLength,
    maxLength,
    default: field.default,
  };
}

/** What a person filled in, as the task takes it. An empty box is a field that was left out. */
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
