import { isValues } from '../base/values.js';
import { type JsonSchema, typesOf } from '../schema/json-schema.js';

export function page(notice: string, title: string, ...blocks: string[]): string {
  return `<!-- ${notice} -->\n# ${title}\n\n${blocks.filter(Boolean).join('\n\n')}\n`;
}

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.trim().replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return rows.length > 0 ? [line(head), line(head.map(() => '---')), ...rows.map(line)].join('\n') : '';
}

export function code(text: unknown): string {
  return `\`${typeof text === 'string' ? text : JSON.stringify(text)}\``;
}

export function typeName(schema: JsonSchema): string {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.type === 'array') return `list of ${typeName(schema.items ?? {})}`;
  return typesOf(schema).join(' or ') || 'any';
}

export interface Property {
  path: string;
  schema: JsonSchema;
  required: boolean;
}

/** A schema's properties with dotted paths, down to `depth`, stopping wherever `isLeaf` says. */
export function propertiesOf(
  schema: JsonSchema,
  depth: number,
  isLeaf?: (name: string) => boolean,
  prefix = '',
): Property[] {
  if (schema.items) return propertiesOf(schema.items, depth, isLeaf, prefix.replace(/\.$/, '[].'));
  const rest: [string, JsonSchema][] =
    isValues(schema.additionalProperties) && prefix ? [['ID', schema.additionalProperties]] : [];
  return [...Object.entries(schema.properties ?? {}), ...rest].flatMap(([name, property]) => [
    { path: prefix + name, schema: property, required: !!schema.required?.includes(name) },
    ...(depth > 1 && !isLeaf?.(name) ? propertiesOf(property, depth - 1, isLeaf, `${prefix}${name}.`) : []),
  ]);
}

export function propertyTable(subject: string, properties: Property[]): string {
  const row = ({ path, schema, required }: Property): string[] => {
    const hasDefault = schema.default !== undefined && schema.default !== '' && schema.type !== 'object';
    const fallback = hasDefault ? ` Default: ${code(schema.default)}.` : '';
    return [code(path) + (required ? ' *' : ''), typeName(schema), `${schema.description ?? ''}${fallback}`];
  };
  return table([subject, 'Type', 'Meaning'], properties.map(row));
}

/** What a result holds, in one line. */
export function shapeOf(schema: JsonSchema | undefined): string {
  if (schema?.items?.properties) return `[${shapeOf(schema.items)}]`;
  const entries = Object.entries(schema?.properties ?? {}).map(([name, property]) => {
    const label = schema?.required?.includes(name) ? name : `${name}?`;
    return name === 'data' ? `${label}: ${shapeOf(property)}` : label;
  });
  return `{ ${entries.join(', ')} }`;
}
