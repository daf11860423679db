import { randomUUID } from 'node:crypto';
import { actingAs, assertProject, can, mayNameUser, type Principal } from '../access/principal.js';
import type { UserDirectory } from '../access/user-directory.js';
import { badArgument, SignoffError } from '../base/errors.js';
import { own, type Values } from '../base/values.js';
import { quote, quoteAll } from '../base/wording.js';
import { type Database, optimistically, type Sql } from '../db/database.js';
import { keepSpellings } from '../schema/as-typed.js';
import { coerceValues } from '../schema/coerce.js';
import type { ObjectSchema } from '../schema/json-schema.js';
import type { Operation } from '../schema/operation.js';
import { inputFor } from '../schema/operation.js';
import { assertStorable, assertValid } from '../schema/validate.js';
import { isCodeOperation } from './code-operations.js';
import { type IdempotencyOptions, oncePerRequestId } from './idempotency.js';

/** A file as it arrives. */
export interface RawBody extends AsyncIterable<Buffer> {
  /** The encoding that its sender declares. */
  charset?: string;
}

/** What a handler knows of the call that it serves. */
export interface Call {
  /** The key, with the user whom this call is for. */
  principal: Principal;
  /** Runs a handler's whole change in one transaction, once for each `requestId`. */
  write<T>(work: (tx: Sql) => Promise<T>, remembering?: IdempotencyOptions<T>): Promise<T>;
  /** Like `write`, for a change that is one step of one run. That is one statement, and seldom needs a transaction. */
  command<T>(work: (sql: Sql) => Promise<T>): Promise<T>;
  /** The body of an operation that is streamed. */
  bytes?: RawBody;
}

/** Each handler has its own input type, which `invoke` has validated against the schema it was generated from. */
export type Handler = (input: never, call: Call) => Promise<object>;

/** The operations of connections. */
export interface ConnectionOperations {
  find(name: string): Promise<Operation>;
  /** `key` is the same when a call is tried again. */
  call(operation: Operation, input: Values, key: string, failsWith?: number[]): Promise<unknown>;
  withinConcurrencyLimit<T>(connection: string, work: () => Promise<T>): Promise<T>;
}

export function allows(principal: Principal, { permissions }: Operation): boolean {
  return permissions.some((permission) => can(principal, permission));
}

/** Converts what clients are known to send, then validates. */
export function readInput(schema: ObjectSchema, given: Values, nesting: number): Values {
  // Once before converting, which recurses, and once after, since JSON in a string has then been opened.
  assertStorable(given, nesting);
  const input = coerceValues(schema, given);
  assertStorable(input, nesting);
  assertValid(schema, input);
  return input;
}

/** The principal for the user whom the input names, where the schema has an acting user. */
export function principalFor(schema: ObjectSchema, input: Values, principal: Principal): Principal {
  const demand = schema.properties.userId?.['x-acting-user'];
  if (demand && typeof input.userId === 'string') return actingAs(principal, input.userId);
  if (demand === 'required' && mayNameUser(principal))
    throw badArgument('userId', 'is required: this key can act as any user, so say which.');
  return principal;
}

/**
 * A run goes on after its starter has left, so its steps are not refused with them. The exception is a step that would
 * act in Signoff in their name, such as to start, message or cancel a run.
 */
function isRunsOwnWork(operation: Operation, { via }: Principal): boolean {
  return (
    via === 'step' && (isCodeOperation(operation) || !operation.input.properties.userId?.['x-acting-user'])
  );
}

/** The one way into every operation, whether from REST, a tool, a step or a hook. */
export class Catalog {
  constructor(
    private readonly operations: Map<string, Operation>,
    private readonly handlers: Record<string, Handler>,
    readonly connections: ConnectionOperations,
    private readonly database: Database,
    private readonly directory: UserDirectory,
    readonly nesting: number,
  ) {}

  find(name: string): Operation {
    const operation = this.operations.get(name);
    if (!operation) throw new SignoffError('not_found', `There is no operation ${quote(name)}.`);
    return operation;
  }

  /** Like `find`, but of connections too, which may have to ask their server. */
  async resolve(name: string): Promise<Operation> {
    return name.includes('.') ? this.connections.find(name) : this.find(name);
  }

  /** The input of an operation, with each fixed value that has a spelling as text where the operation asks for text. */
  async applySpellings(name: string, input: Values, spellings: Values | undefined): Promise<Values> {
    return spellings ? keepSpellings((await this.resolve(name)).input, input, spellings) : input;
  }

  authorize(operation: Operation, principal: Principal): void {
    if (allows(principal, operation)) return;
    const needed = quoteAll(operation.permissions).replaceAll(', ', ' or ');
    throw new SignoffError(
      'forbidden',
      `This key may not call ${operation.name}. It needs the permission ${needed}.`,
    );
  }

  /** `Result` is the type that the operation's output schema describes. */
  async invoke<Result extends object = object>(
    name: string,
    given: Values,
    caller: Principal,
    bytes?: Call['bytes'],
  ): Promise<Result> {
    const operation = this.find(name);
    const handler = own(this.handlers, name);
    if (!handler) throw new Error(`The operation ${name} has no handler.`);
    this.authorize(operation, caller);
    const input = readInput(operation.input, given, this.nesting);
    const named = principalFor(operation.input, input, caller);
    const principal = isRunsOwnWork(operation, named) ? named : await this.directory.requireActive(named);
    // A route on one run has a finer rule, since an approver is sent a task and need not have its project.
    // The projectId of an app's operation is not one of ours.
    if (typeof input.projectId === 'string' && input.runId === undefined && !isCodeOperation(operation))
      assertProject(principal, input.projectId);
    const request = { operation: name, input, principal };
    const call: Call = {
      principal,
      write: (work, remembering) =>
        this.database.transaction((tx) => oncePerRequestId(tx, request, work, remembering)),
      command: (work) =>
        input.requestId === undefined ? optimistically(this.database, work) : call.write(work),
      bytes,
    };
    return handler(input as never, call) as Promise<Result>;
  }

  /** Calls any operation, a connection's too. `key` makes a repeated attempt act once. */
  async invokeOnce(
    name: string,
    given: Values,
    principal: Principal,
    key?: string,
    failsWith?: number[],
  ): Promise<unknown> {
    const operation = await this.resolve(name);
    if (!operation.connection)
      return this.invoke(
        name,
        own(operation.input.properties, 'requestId') ? { requestId: key, ...given } : given,
        principal,
      );
    this.authorize(operation, principal);
    return this.connections.call(
      operation,
      readInput(inputFor(operation, Object.keys(given)), given, this.nesting),
      key ?? randomUUID(),
      failsWith,
    );
  }
}
