import { EventEmitter } from 'node:events';
import { can, hasProject, type Principal } from '../access/principal.js';
import type { UserDirectory } from '../access/user-directory.js';
import type { Clock } from '../base/clock.js';
import { CallFailure, SignoffError } from '../base/errors.js';
import { filterValues, isValues, mapValues, own, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import { type EntrypointTool, isOperationTool, type Tool } from '../config/tools.js';
import { applyMapping } from '../engine/flow/variables.js';
import { spellingsOf } from '../expressions/expression.js';
import type { ObjectSchema } from '../schema/json-schema.js';
import type { Operation } from '../schema/operation.js';
import { allows, type Catalog, principalFor, readInput } from './catalog.js';

export function assertPermitted({ name, permission }: Tool | EntrypointTool, principal: Principal): void {
  if (!permission || can(principal, permission)) return;
  throw new SignoffError(
    'forbidden',
    `This key may not call ${name}. It needs the permission ${quote(permission)}.`,
  );
}

/** Removes the `toolCallId` that n8n adds to every call, unless the tool declares such an argument. */
export function withoutCallId(schema: ObjectSchema, args: Values): Values {
  return filterValues(args, (_, name) => name !== 'toolCallId' || !!own(schema.properties, name));
}

/** The tools of the current config. It emits `changed` when clients should list them again. */
export class ToolRegistry extends EventEmitter<{ changed: [] }> {
  private readonly reshaped = new WeakMap<Tool, { operation: Operation; tool: Tool }>();

  constructor(
    private tools: Map<string, Tool | EntrypointTool>,
    private readonly catalog: Catalog,
    private readonly directory: UserDirectory,
    private readonly timeZone: string,
    private readonly clock: Clock,
  ) {
    super();
  }

  replace(tools: Map<string, Tool | EntrypointTool>): void {
    this.tools = tools;
    this.emit('changed');
  }

  /**
   * Call this when a project is released or its draft changes, since the arguments of an entrypoint's tool may change.
   */
  projectsChanged(): void {
    if (![...this.tools.values()].every(isOperationTool)) this.emit('changed');
  }

  find(name: string): Tool | EntrypointTool | undefined {
    return this.tools.get(name);
  }

  list(principal: Principal): (Tool | EntrypointTool)[] {
    const mayCall = (tool: Tool | EntrypointTool): boolean =>
      isOperationTool(tool)
        ? allows(principal, tool.operation)
        : can(principal, 'runs.create') && hasProject(principal, tool.entrypoint.project);
    return [...this.tools.values()].filter(
      (tool) => mayCall(tool) && (!tool.permission || can(principal, tool.permission)),
    );
  }

  /**
   * For a tool of another MCP server, returns it as that server describes it now. Other tools are returned as they are.
   */
  async current(tool: Tool): Promise<Tool> {
    if (!tool.reshape) return tool;
    const operation = await this.catalog.resolve(tool.operation.name);
    const known = this.reshaped.get(tool);
    const shaped = known?.operation === operation ? known.tool : tool.reshape(operation);
    this.reshaped.set(tool, { operation, tool: shaped });
    return shaped;
  }

  /** Calls a tool's operation. `beforeSending` is awaited just before a connection is called. */
  async call(
    configured: Tool,
    args: Values,
    caller: Principal,
    beforeSending?: () => Promise<void>,
  ): Promise<object> {
    const { catalog } = this;
    catalog.authorize(configured.operation, caller);
    assertPermitted(configured, caller);
    const tool = await this.current(configured);
    const input = readInput(tool.input, withoutCallId(tool.input, args), catalog.nesting);
    const passed = filterValues(input, (_, name) => tool.passed.includes(name));
    const invoke = (given: Values): Promise<unknown> => this.invoke(tool, given, caller, beforeSending);
    if (!tool.result && Object.keys(tool.with).length === 0) return asObject(await invoke(passed));

    const names = await this.mappingNames(tool, input, caller);
    const time = { now: this.clock.now(), timeZone: this.timeZone };
    const given = { ...passed, ...applyMapping(tool.with, { names, ...time, isForWrite: !tool.readOnly }) };
    const result = await invoke(
      await catalog.applySpellings(tool.operation.name, given, spellingsOf(tool.with)),
    );
    return tool.result
      ? applyMapping(tool.result, { names: { ...names, result }, ...time })
      : asObject(result);
  }

  /** The variables that a tool's `with` and `result` can read. */
  private async mappingNames(tool: Tool, input: Values, caller: Principal): Promise<Values> {
    const { directory } = this;
    const { userId, peopleRevision } = await directory.requireActive(principalFor(tool.input, input, caller));
    const { roles } = (await directory.people(undefined, peopleRevision)).get(userId);
    return {
      input: mapValues(tool.input.properties, (_, name) => own(input, name) ?? null),
      caller: { userId, roles },
    };
  }

  private async invoke(
    tool: Tool,
    input: Values,
    caller: Principal,
    beforeSending?: () => Promise<void>,
  ): Promise<unknown> {
    const { catalog } = this;
    const principal: Principal = { ...caller, via: 'tool', isMapped: !!tool.result };
    if (!tool.connection) return catalog.invokeAny(tool.operation.name, input, principal);
    // The tool's own permission has been checked, and it may admit keys that lack `connections.call`.
    const permitted: Principal = { ...principal, permissions: ['connections.call'] };
    return catalog.connections
      .withinConcurrencyLimit(tool.connection, async () => {
        await beforeSending?.();
        return catalog.invokeAny(tool.operation.name, input, permitted);
      })
      .catch((error: unknown) => Promise.reject(withRetryAdvice(tool, error)));
  }
}

/** Says whether a write with an unknown outcome may be repeated. A model that sees only a failure would call again. */
function withRetryAdvice({ readOnly, idempotent }: Tool, error: unknown): unknown {
  if (!(error instanceof CallFailure) || error.effect !== 'unknown' || readOnly) return error;
  const advice = idempotent
    ? 'It may have been done, and is safe to repeat.'
    : 'It may have been done, so do not repeat it: ask the person to check in the other system.';
  return new SignoffError(error.code, `${error.message} ${advice}`, {
    ...error.details,
    outcome: 'unknown',
  });
}

/** MCP's structured result is an object, and another system may answer with a list. */
function asObject(result: unknown): object {
  return isValues(result) ? result : { data: result };
}
