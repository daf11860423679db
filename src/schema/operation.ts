import type { Permission } from '../access/principal.js';
import type { JsonSchema, ObjectSchema } from './json-schema.js';

/** Anything callable. A REST route, a tool, a bound step and a hook are four ways into one of these. */
export interface Operation {
  name: string;
  title: string;
  description: string;
  input: ObjectSchema;
  output: JsonSchema;
  /** What a connection's document says that it answers. Nothing is held against it. */
  answer?: JsonSchema;
  /** For a body that may be left out: its properties, and those that it needs if it is sent. */
  optionalBody?: { properties: string[]; required: string[] };
  /** Any one of them allows the call. */
  permissions: Permission[];
  readOnly: boolean;
  destructive: boolean;
  /** Calling it twice with the same input does no more than calling it once. */
  idempotent: boolean;
  /** It acts once for one `Idempotency-Key` or `requestId`. */
  isKeyed?: boolean;
  /** It is a PUT or DELETE of a connection, which sets a state, and is made again when a run comes back to it. */
  setsState?: boolean;
  /** It is for people and administrators, so nothing that runs by itself may call it. */
  attended: boolean;
  /** Its body is a stream of bytes, which only HTTP can carry. */
  streamed: boolean;
  /** The connection that it belongs to, unless it is our own. */
  connection?: string;
  /** It stands in for a tool of an MCP server, of which only the name is known until it is used. */
  isDiscovered?: boolean;
}

export function splitName(name: string): [connection: string, id: string] {
  const [, connection = '', id = ''] = name.match(/^([^.]*)\.(.*)$/s) ?? [];
  return [connection, id];
}

/** The input of a call that gives these names, null or not. Whoever gives a part of a body means to send it. */
export function inputFor(
  { input, optionalBody }: Pick<Operation, 'input' | 'optionalBody'>,
  given: string[],
): ObjectSchema {
  if (!optionalBody?.properties.some((name) => given.includes(name))) return input;
  const schema = withBody.get(input) ?? { ...input, required: [...input.required, ...optionalBody.required] };
  withBody.set(input, schema);
  return schema;
}

const withBody = new WeakMap<ObjectSchema, ObjectSchema>();
