import { parseExactly } from '../../schema/long-integers.js';
import { entryOf, type Field, type Outline } from './outline.js';

export function readJsonLines(text: string): Outline {
  const blocks = text
    .split('\n')
    .flatMap((line, index) => (line.trim() ? entryOf(fieldsOf(parse(line, index + 1), '')) : []));
  return { blocks };
}

function parse(line: string, number: number): unknown {
  try {
    return parseExactly(line);
  } catch {
    throw new Error(`Line ${number} is not JSON. Write each entry whole, on a line of its own.`);
  }
}

/** A nested value is named by its path, and a list of plain values is one field. */
function fieldsOf(value: unknown, path: string): Field[] {
  if (value === null) return [];
  if (typeof value !== 'object') return [[path, String(value)]];
  if (!Array.isArray(value))
    return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, path ? `${path}.${key}` : key));
  const isPlain = value.every((item) => typeof item !== 'object');
  return isPlain ? [[path, value.join(', ')]] : value.flatMap((item) => fieldsOf(item, path));
}
