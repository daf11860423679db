import { messageOf, StartError } from '../../base/errors.js';
import { isValues, mapValues, own, type Values } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import { exactNumber } from '../../schema/coerce.js';
import type { JsonSchema } from '../../schema/json-schema.js';
import { parseExactly } from '../../schema/long-integers.js';
import { BadFile, readBytes, textOf } from './local-files.js';

const PAIR = /^(?<key>[^=]+?)(?<asText>:text)?=(?<text>.*)$/s;

/** What was given for one key: either values, or nested keys. */
interface Branch {
  key: string;
  texts: { text: string; isText: boolean }[];
  below: Map<string, Branch>;
}

/** Parses `key=value` pairs by a schema. They override the values of the JSON file, if one is given. */
export function readArguments(schema: JsonSchema, pairs: string[], file?: string): Values {
  const root: Branch = { key: '', texts: [], below: new Map() };
  for (const pair of pairs) {
    const { key = '', asText, text = '' } = pair.match(PAIR)?.groups ?? {};
    if (key.split('.').includes(''))
      throw new StartError(`${quote(pair)} is not key=value. Put a value that has spaces in quotes.`);
    key.split('.').reduce(branchOf, root).texts.push({ text, isText: !!asText });
  }
  return overlay(file === undefined ? {} : readJson(file), objectOf(root, schema));
}

function branchOf(parent: Branch, name: string): Branch {
  const key = parent.key ? `${parent.key}.${name}` : name;
  const branch = parent.below.get(name) ?? { key, texts: [], below: new Map() };
  parent.below.set(name, branch);
  return branch;
}

function objectOf({ below }: Branch, { properties, additionalProperties }: JsonSchema): Values {
  const rest = isValues(additionalProperties) ? additionalProperties : {};
  return mapValues(Object.fromEntries(below), (branch, name) =>
    valueAt(branch, own(properties, name) ?? rest),
  );
}

function valueAt(branch: Branch, schema: JsonSchema): unknown {
  const { key, texts, below } = branch;
  const { type, items = {} } = schema;
  if (texts.length > 0 && below.size > 0)
    throw new StartError(`${key} is given both as a value and with fields. Give it one way.`);
  if (below.size > 0) {
    const isList = type === 'array' || (!type && [...below.keys()].every((name) => /^\d+$/.test(name)));
    return isList ? listOf(branch, items) : objectOf(branch, schema);
  }
  if (type && type !== 'array' && texts.length > 1)
    throw new StartError(`${key} is given ${texts.length} times, and takes one value.`);
  // Where the schema has a type, the text is sent as it is. The server converts it, by the same rules for every client.
  const isTyped = !!(type === 'array' ? items.type : type);
  const values = texts.map(({ text, isText }) => (isTyped || isText ? text : inferValue(text)));
  if (type === 'array') return values.length === 1 && values[0] === '' ? [] : values;
  return values.length > 1 ? values : values[0];
}

function listOf({ key, below }: Branch, items: JsonSchema): unknown[] {
  return Array.from({ length: below.size }, (_, index) => {
    const item = below.get(String(index));
    if (item) return valueAt(item, items);
    throw new StartError(`${key} is a list. Number its items from ${key}.0 on, and leave none out.`);
  });
}

/** For a value with no type. Text becomes a number only if nothing is lost, so 007 stays text. */
function inferValue(text: string): unknown {
  return text === 'true' || text === 'false' ? text === 'true' : (exactNumber(text) ?? text);
}

function overlay(under: Values, over: Values): Values {
  const laid = mapValues(over, (value, key) => {
    const before = own(under, key);
    return isValues(before) && isValues(value) ? overlay(before, value) : value;
  });
  return { ...under, ...laid };
}

function readJson(path: string): Values {
  const text = textOf(path, readBytes(path));
  try {
    // `parseExactly` changes the text, so it is first parsed as it is, for an error to give the right position.
    const parsed = JSON.parse(text) && parseExactly(text);
    if (isValues(parsed)) return parsed;
  } catch (error) {
    throw new BadFile(path, `The file is not JSON. ${messageOf(error)}`);
  }
  throw new BadFile(path, 'The file must hold one JSON object, with the arguments by name.');
}
