import { filterValues, isValues, mapValues } from '../base/values.js';
import type { Tool } from '../config/tools.js';
import { type JsonSchema, type ObjectSchema, typesOf } from '../schema/json-schema.js';
import { formatExample } from '../schema/validate.js';

/** A tool as `tools/list` shows it. */
export interface PublishedTool {
  name: string;
  title: string;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema: ObjectSchema;
  annotations: { readOnlyHint: boolean; destructiveHint: boolean; openWorldHint: boolean };
}

/** The keywords that every known host accepts. The server enforces the rest itself. */
const PLAIN = [
  'title',
  'description',
  'enum',
  'default',
  'required',
  'minimum',
  'maximum',
  'minLength',
  'maxLength',
  'minItems',
  'maxItems',
];

/** With `namesUser`, the caller can act as anyone and so must say whom. */
export function publish(tool: Tool, namesUser: boolean): PublishedTool {
  const inputSchema = plainObject(tool.input);
  if (namesUser && tool.input.properties.userId?.['x-acting-user'] === 'required') {
    inputSchema.required = [...inputSchema.required, 'userId'];
  }
  return {
    name: tool.name,
    title: tool.title,
    description: tool.description,
    inputSchema,
    outputSchema: plainObject(tool.output),
    annotations: { readOnlyHint: tool.readOnly, destructiveHint: tool.destructive, openWorldHint: false },
  };
}

function plainObject(schema: JsonSchema): ObjectSchema {
  const { properties = {}, required = [], ...rest } = plain(schema);
  return { ...rest, type: 'object', properties, required };
}

function plain(schema: JsonSchema): JsonSchema {
  const published: JsonSchema = filterValues(schema, (_, keyword) => PLAIN.includes(keyword));
  const [type] = typesOf(schema).filter((candidate) => candidate !== 'null');
  if (type) published.type = type;
  if (type === 'array') published.items = plain(schema.items ?? {});
  if (type === 'object') published.properties = mapValues(schema.properties ?? {}, plain);
  const others = schema.additionalProperties;
  if (others !== undefined) published.additionalProperties = isValues(others) ? plain(others) : others;

  const notes = [schema.description];
  const example = schema.format === 'date-time' ? '2026-08-28T14:30:00Z' : formatExample(schema.format);
  if (example) notes.push(`Written like ${example}.`);
  // Gemini takes an enum only on text.
  if (schema.enum && type !== 'string') {
    notes.push(`One of ${schema.enum.join(', ')}.`);
    delete published.enum;
  }
  if (notes.some(Boolean)) published.description = notes.filter(Boolean).join(' ');
  return published;
}
