import type { Permission } from '../access/principal.js';
import type { Field, Fields } from '../schema/fields.js';

/** Who an operation is called for. */
export interface OperationCall {
  /** The acting user. In a step it is the run's starter. In a hook it is `system`, or whom `with` names. */
  userId: string;
  /** The same when a step or hook is tried again, or a tool call repeats its `requestId`. Act once for each. */
  idempotencyKey: string;
}

/** An operation that an app adds in code. `defineOperation` makes one. */
export interface CodeOperation<Input extends Fields = Fields, Output extends Fields = Fields> {
  /** What `operation:` and `call:` name it by. */
  name: string;
  /** What a model reads, unless its tool has a description of its own. */
  description: string;
  /** What a key needs to call it. Steps and hooks always hold `connections.call`. */
  permission: Permission;
  /** Fields, as in YAML. */
  input?: Input;
  output?: Output;
  /** It changes nothing. */
  readOnly?: boolean;
  /** `run` acts once for one `idempotencyKey`, so a call whose outcome is unknown can be made again. */
  idempotent?: boolean;
  run(input: Filled<Input>, call: OperationCall): Returned<Output> | Promise<Returned<Output>>;
}

const CODES = ['invalid_arguments', 'not_found', 'forbidden', 'conflict', 'connection_failed'] as const;

/** A failure whose message is for the caller. Any other error is logged, and its message kept from them. */
export class OperationError extends Error {
  override readonly name = 'OperationError';

  constructor(
    readonly code: (typeof CODES)[number],
    message: string,
  ) {
    super(message);
    // Signoff acts on its other codes: `unavailable` would have a step tried again without end.
    if (!CODES.includes(code))
      throw new TypeError(`The code of an OperationError is one of ${CODES.join(', ')}.`);
  }
}

/** An input has its defaults filled in. */
type Filled<All extends Fields> = ValuesOf<All, { required: true } | { default: unknown }>;
type Returned<All extends Fields> = Fields extends All ? unknown : ValuesOf<All, { required: true }>;

/** The values that fields describe. Those whose field matches `Sure` are always there. */
type ValuesOf<All extends Fields, Sure> = {
  -readonly [Name in keyof All as All[Name] extends Sure ? Name : never]: ValueOf<All[Name], Sure>;
} & {
  -readonly [Name in keyof All as All[Name] extends Sure ? never : Name]?: ValueOf<All[Name], Sure>;
};

type ValueOf<One extends Field, Sure> = One extends { multiple: true }
  ? ItemOf<One, Sure>[]
  : ItemOf<One, Sure>;

type ItemOf<One extends Field, Sure> = One extends { fields: infer Inner extends Fields }
  ? ValuesOf<Inner, Sure>
  : One extends { options: (infer Option)[] }
    ? OptionValue<Option>
    : Scalars[One['type']];

type OptionValue<Option> = Option extends { value: infer Value } ? Value : Option;

interface Scalars extends Record<'string' | 'date' | 'time' | 'datetime' | 'date-range', string> {
  number: number;
  integer: number;
  boolean: boolean;
  object: Record<string, unknown>;
  file: never;
  any: unknown;
}
