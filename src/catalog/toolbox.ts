import { EventEmitter } from 'node:events';
import type { Directory } from '../access/directory.js';
import { can, type Principal } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import { filterValues, mapValues, own, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Tool } from '../config/tools.js';
import { applyMapping } from '../engine/variables.js';
import { allows, type Catalog, principalFor, readInput } from './catalog.js';

/** The tools of the current config. It emits `changed` when a reload replaces them. */
export class Toolbox extends EventEmitter<{ changed: [] }> {
  constructor(
    private tools: Map<string, Tool>,
    private readonly catalog: Catalog,
    private readonly directory: Directory,
  ) {
    super();
  }

  replace(tools: Map<string, Tool>): void {
    this.tools = tools;
    this.emit('changed');
  }

  find(name: string): Tool | undefined {
    return this.tools.get(name);
  }

  list(principal: Principal): Tool[] {
    const isOpen = (tool: Tool): boolean => !tool.permission || can(principal, tool.permission);
    return [...this.tools.values()].filter((tool) => allows(principal, tool.operation) && isOpen(tool));
  }

  async call(tool: Tool, args: Values, principal: Principal): Promise<object> {
    const { catalog } = this;
    const { operation } = tool;
    catalog.authorize(operation, principal);
    if (tool.permission && !can(principal, tool.permission)) {
      throw new SignoffError(
        'forbidden',
        `This key may not call ${tool.name}. It needs the permission ${quote(tool.permission)}.`,
      );
    }
    // n8n adds its own toolCallId to every call.
    const given = filterValues(
      args,
      (_, name) => name !== 'toolCallId' || !!own(tool.input.properties, name),
    );
    const input = readInput(tool.input, given, catalog.nesting);
    const passed = filterValues(input, (_, name) => tool.passed.includes(name));
    if (!tool.result && Object.keys(tool.with).length === 0)
      return catalog.invoke(operation.name, passed, principal);

    const { userId } = principalFor(tool.input, input, principal);
    const { roles } = (await this.directory.people()).get(userId);
    const names = {
      input: mapValues(tool.input.properties, (_, name) => own(input, name) ?? null),
      caller: { userId, roles },
    };
    const now = Date.now();
    const result = await catalog.invoke(
      operation.name,
      { ...passed, ...applyMapping(tool.with, { names, now }) },
      principal,
    );
    return tool.result ? applyMapping(tool.result, { names: { ...names, result }, now }) : result;
  }
}
