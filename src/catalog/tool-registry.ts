import { EventEmitter } from 'node:events';
import { can, hasProject, type Principal } from '../access/principal.js';
import type { UserDirectory } from '../access/user-directory.js';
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

/** n8n adds its own toolCallId to every call. */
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
  ) {
    super();
  }

  replace(tools: Map<string, Tool | EntrypointTool>): void {
    this.tools = tools;
    this.emit('changed');
  }

  /** The arguments of an entrypoint's tool are those of the version that its target stands for. */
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

  /** A tool of an MCP server, as that server now describes it. */
  async current(tool: Tool): Promise<Tool> {
    if (!tool.reshape) return tool;
    const operation = await this.catalog.resolve(tool.operation.name);
    const known = this.reshaped.get(tool);
    const shaped = known?.operation === operation ? known.tool : tool.reshape(operation);
    this.reshaped.set(tool, { operation, tool: shaped });
    return shaped;
  }

  /** `beforeSending` is awaited before a connection is called. */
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
    // A tool may open a connection to keys with another permission.
    const permissions = tool.connection ? (['connections.call'] as const) : caller.permissions;
    const principal: Principal = { ...caller, permissions, via: 'tool', isMapped: !!tool.result };
    const once = (given: Values): Promise<unknown> =>
      catalog.invokeOnce(tool.operation.name, given, principal);
    const invoke = (given: Values): Promise<unknown> =>
      tool.connection
        ? catalog.connections
            .withinConcurrencyLimit(tool.connection, async () => {
              await beforeSending?.();
              return once(given);
            })
            .catch((error: unknown) => Promise.reject(withDoubt(tool, error)))
        : once(given);
    const input = readInput(tool.input, withoutCallId(tool.input, args), catalog.nesting);
    const passed = filterValues(input, (_, name) => tool.passed.includes(name));
    if (!tool.result && Object.keys(tool.with).length === 0) return asObject(await invoke(passed));

    const { userId, peopleRevision } = await this.directory.requireActive(
      principalFor(tool.input, input, caller),
    );
    const { roles } = (await this.directory.people(undefined, peopleRevision)).get(userId);
    const names = {
      input: mapValues(tool.input.properties, (_, name) => own(input, name) ?? null),
      caller: { userId, roles },
    };
    const clock = { now: Date.now(), timeZone: this.timeZone };
    const given = { ...passed, ...applyMapping(tool.with, { names, ...clock, isForWrite: !tool.readOnly }) };
    const result = await invoke(
      await catalog.applySpellings(tool.operation.name, given, spellingsOf(tool.with)),
    );
    return tool.result
      ? applyMapping(tool.result, { names: { ...names, result }, ...clock })
      : asObject(result);
  }
}

/** A model that hears only of a failure would call again. */
function withDoubt({ readOnly, idempotent }: Tool, error: unknown): unknown {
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
