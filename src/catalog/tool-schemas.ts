import { filterValues, isValues, mapValues } from '../base/values.js';
import type { Annotations } from '../config/tool-annotations.js';
import type { Tool } from '../config/tools.js';
import { type JsonSchema, type ObjectSchema, typesOf } from '../schema/json-schema.js';
import { formatExample } from '../schema/validate.js';

export type ToolMetadata = Pick<Tool, 'name' | 'title' | 'description' | 'input' | 'output' | 'files'> &
  Annotations;

/** The key of `_meta` that says which arguments are files, for `signoff stdio` to upload. */
export const FILES_META = 'signoff/files';

/** A tool as `tools/list` shows it. */
export interface McpTool {
  name: string;
  title: string;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema: ObjectSchema;
  annotations: {
    readOnlyHint: boolean;
    destructiveHint: boolean;
    idempotentHint: boolean;
    openWorldHint: boolean;
  };
  _meta?: { [FILES_META]: Tool['files'] };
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
export function toMcpTool(tool: ToolMetadata, namesUser: boolean): McpTool {
  const inputSchema = portableInputSchema(tool.input);
  if (namesUser && tool.input.properties.userId?.['x-acting-user'] === 'required') {
    inputSchema.required = [...inputSchema.required, 'userId'];
  }
  return {
    name: tool.name,
    title: tool.title,
    description: tool.description,
    inputSchema,
    outputSchema: plainObject(tool.output, 'output'),
    annotations: {
      readOnlyHint: tool.readOnly,
      destructiveHint: tool.destructive,
      idempotentHint: tool.idempotent,
      openWorldHint: tool.openWorld,
    },
    ...(Object.keys(tool.files).length > 0 && { _meta: { [FILES_META]: tool.files } }),
  };
}

/** An input schema as every known host and model accepts it. */
export function portableInputSchema(schema: JsonSchema): ObjectSchema {
  return plainObject(schema, 'input');
}

type Side = 'input' | 'output';

function plainObject(schema: JsonSchema, side: Side): ObjectSchema {
  const { properties = {}, required = [], ...rest } = plain(schema, side);
  return { ...rest, type: 'object', properties, required };
}

function plain(schema: JsonSchema, side: Side): JsonSchema {
  const inner = (part: JsonSchema): JsonSchema => plain(part, side);
  const published: JsonSchema = filterValues(schema, (_, keyword) => PLAIN.includes(keyword));
  const types = typesOf(schema);
  // An argument may be narrowed to one of its types. A result is held against its schema, and so may not.
  const type =
    side === 'output' && types.length > 1 ? undefined : types.find((candidate) => candidate !== 'null');
  if (type) published.type = type;
  if (type === 'array') published.items = inner(schema.items ?? {});
  if (type === 'object') published.properties = mapValues(schema.properties ?? {}, inner);
  const others = schema.additionalProperties;
  if (others !== undefined) published.additionalProperties = isValues(others) ? inner(others) : others;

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
