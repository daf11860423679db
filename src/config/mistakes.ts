import { isValues, own } from '../base/values.js';
import type { JsonSchema } from '../schema/json-schema.js';

/** Keys whose text is only shown, so that leaving one empty changes no behaviour. */
const PROSE = ['name', 'title', 'description', 'details', 'label', 'comment'];

const PASTED: [RegExp, string][] = [
  [/^`(?=``)/m, 'This is the fence of a Markdown code block. Remove it, and the one at the end.'],
  [
    /^ *[\t\u00A0\u3000]|^[ \w.-]*[:-][\u00A0\u3000]/m,
    'This is a tab or a special space, and YAML needs plain spaces here.',
  ],
];

/** What pasting has left in a text that cannot be parsed. A parser's own message does not name these. */
export function pastedIn(text: string): { offset: number; cause: string } | undefined {
  for (const [pattern, cause] of PASTED) {
    const found = pattern.exec(text);
    if (found) return { offset: found.index + found[0].length - 1, cause };
  }
  return undefined;
}

/**
 * The paths of keys that have no value, where that would pass for leaving them out. An empty `by` would send an
 * approval to its own caller, and an empty `if` would always hold.
 */
export function blanksIn(schema: JsonSchema, value: unknown, path: string[] = []): string[][] {
  if (Array.isArray(value))
    return value.flatMap((item, index) => blanksIn(schema.items ?? {}, item, [...path, String(index)]));
  if (!isValues(value)) return [];
  const rest = isValues(schema.additionalProperties) ? schema.additionalProperties : {};
  return Object.entries(value).flatMap(([key, item]) => {
    const declared = own(schema.properties, key);
    if (item !== null || !declared) return blanksIn(declared ?? rest, item, [...path, key]);
    const isHarmless = PROSE.includes(key) || mayBeEmpty(declared);
    return isHarmless || schema.required?.includes(key) ? [] : [[...path, key]];
  });
}

/** An empty map or list says the same as none. */
function mayBeEmpty({ type, properties, default: usual }: JsonSchema): boolean {
  return type === undefined || (type === 'object' && !properties) || (type === 'array' && !!usual);
}
