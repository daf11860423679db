import { mapValues } from '../base/values.js';
import type { JsonSchema, ObjectSchema } from './json-schema.js';

type Scalar = string | number | boolean;

export type FieldType = keyof typeof TYPES;

/** One syntax for a process's parameters, a task's form and a tool's arguments. */
export interface Field {
  type: FieldType;
  title?: string;
  description?: string;
  required?: boolean;
  default?: unknown;
  options?: (Scalar | { value: Scalar; label?: string })[];
  multiple?: boolean;
  min?: number;
  max?: number;
  fields?: Fields;
  /** The field is shown on a task, but cannot be changed there. */
  readOnly?: boolean;
}

export type Fields = Record<string, Field>;

const TYPES = {
  string: { type: 'string' },
  number: { type: 'number' },
  integer: { type: 'integer' },
  boolean: { type: 'boolean' },
  object: { type: 'object' },
  file: {
    type: 'object',
    properties: {
      id: {
        type: 'string',
        pattern: '^wf_[0-9a-z]{1,64}$',
        description:
          'The id (wf_…) that an upload or create_upload gave. Over stdio an absolute path in an allowed folder will do.',
        'x-expected': 'must be the id of an uploaded file, which starts with wf_',
      },
    },
    required: ['id'],
    additionalProperties: false,
    'x-expected': 'must be an uploaded file, as {"id": "wf_…"}',
  },
  date: { type: 'string', format: 'date' },
  time: { type: 'string', format: 'local-time' },
  datetime: { type: 'string', format: 'local-date-time' },
  'date-range': { type: 'string', format: 'date-range' },
  any: {},
} satisfies Record<string, JsonSchema>;

export function fieldsSchema(fields: Fields): ObjectSchema {
  const demanded = Object.entries(fields).filter(
    ([, field]) => field.required && field.default === undefined,
  );
  return {
    type: 'object',
    properties: mapValues(fields, fieldSchema),
    required: demanded.map(([name]) => name),
    additionalProperties: false,
  };
}

const schemas = new WeakMap<Fields, ObjectSchema>();

/** Like `fieldsSchema`, but the same object each time, so that its validator is compiled once. */
export function cachedFieldsSchema(fields: Fields): ObjectSchema {
  const schema = schemas.get(fields) ?? fieldsSchema(fields);
  schemas.set(fields, schema);
  return schema;
}

function fieldSchema(field: Field): JsonSchema {
  const single = valueSchema(field);
  const schema: JsonSchema = field.multiple ? { type: 'array', items: single } : single;
  if (field.multiple && field.required) schema.minItems = 1;
  if (field.title) schema.title = field.title;
  if (field.default !== undefined) schema.default = field.default;
  const description = [field.description, optionLabels(field)].filter(Boolean).join(' ');
  if (description) schema.description = description;
  return schema;
}

function valueSchema(field: Field): JsonSchema {
  const schema: JsonSchema = field.fields ? fieldsSchema(field.fields) : { ...TYPES[field.type] };
  if (field.options) {
    schema.enum = field.options.map((option) => (typeof option === 'object' ? option.value : option));
  }
  const isText = field.type === 'string';
  const min = field.min ?? (isText && field.required ? 1 : undefined);
  if (isText && field.required)
    Object.assign(schema, { pattern: '\\S|^$', 'x-expected': 'must not be blank' });
  if (min !== undefined) schema[isText ? 'minLength' : 'minimum'] = min;
  if (field.max !== undefined) schema[isText ? 'maxLength' : 'maximum'] = field.max;
  return schema;
}

function optionLabels(field: Field): string {
  const labelled = (field.options ?? []).flatMap((option) =>
    typeof option === 'object' && option.label ? [`${option.value}: ${option.label}`] : [],
  );
  return labelled.length > 0 ? `(${labelled.join('; ')})` : '';
}
