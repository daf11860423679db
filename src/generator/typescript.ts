import { isValues } from '../base/values.js';
import { type JsonSchema, typesOf } from '../schema/json-schema.js';

const INDENT = '  ';

/**
 * The TypeScript type of a tool's schema, which has no references or alternatives. A library for this would make the
 * TypeScript compiler a dependency of the server.
 */
export function typeOf(schema: JsonSchema, margin = ''): string {
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ') || 'never';
  const [type] = typesOf(schema);
  switch (type) {
    case undefined:
      return 'unknown';
    case 'integer':
      return 'number';
    case 'array':
      return `Array<${typeOf(schema.items ?? {}, margin)}>`;
    case 'object':
      return objectType(schema, margin);
    default:
      return type;
  }
}

function objectType(schema: JsonSchema, margin: string): string {
  const { properties = {}, required = [], additionalProperties: others } = schema;
  if (Object.keys(properties).length === 0) {
    const rest = isValues(others) ? typeOf(others, margin) : others === false ? 'never' : 'unknown';
    return `Record<string, ${rest}>`;
  }
  const inner = margin + INDENT;
  const members = Object.entries(properties).flatMap(([name, property]) => [
    ...commentOn(property),
    `${keyOf(name)}${required.includes(name) ? '' : '?'}: ${typeOf(property, inner)};`,
  ]);
  // An index signature must admit the type of every named member too.
  if (others) members.push('[key: string]: unknown;');
  return `{\n${members.map((line) => `${inner}${line}\n`).join('')}${margin}}`;
}

function keyOf(name: string): string {
  return /^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name);
}

function commentOn({ title, description = title, default: fallback }: JsonSchema): string[] {
  const notes = [description, fallback !== undefined && `@default ${JSON.stringify(fallback)}`];
  const text = notes.filter(Boolean).join(' ').replace(/\s+/g, ' ').replaceAll('*/', '*\\/').trim();
  return text ? [`/** ${text} */`] : [];
}
