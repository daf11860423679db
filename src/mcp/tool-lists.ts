import { ProtocolError, ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { mayNameUser, type Principal } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { asSignoffError, type SignoffError } from '../base/errors.js';
import type { Metrics } from '../base/metrics.js';
import { filterValues, type Values } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import type { Catalog } from '../catalog/catalog.js';
import {
  describeEntrypoint,
  describeEntrypointTool,
  reservedArgumentsOf,
} from '../catalog/tool-definitions.js';
import { assertPermitted, type ToolRegistry, withoutCallId } from '../catalog/tool-registry.js';
import { type McpTool, type ToolMetadata, toMcpTool } from '../catalog/tool-schemas.js';
import type { Spec } from '../config/spec.js';
import { type Annotations, annotationsOf } from '../config/tool-annotations.js';
import { type EntrypointTool, isOperationTool, type Tool } from '../config/tools.js';
import type { Sql } from '../db/database.js';
import { literal } from '../expressions/expression.js';
import type { Graphs } from '../processes/graphs.js';
import { type Callees, loadOnDemand } from '../projects/callees.js';
import {
  findEntrypoint,
  findProject,
  type ProjectVersion,
  type ProjectVersions,
} from '../projects/projects.js';
import type { StartChecks } from '../projects/start-checks.js';
import { cachedFieldsSchema } from '../schema/fields.js';
import type { CallChannel } from './calls/call-channel.js';
import type { Address, Answer, Calls, Start } from './calls/entrypoint-calls.js';
import { structured } from './calls/tool-results.js';

const APPROVALS =
  'Signoff runs approval processes. Look up the policy, start a process, and tell the person who must act next. ' +
  'Complete a task only with a decision that its holder has given you. An error says what to change.';

const WORKFLOWS =
  'Each call of a workflow starts a run that outlives it. If a result has a runId, do not call again to finish ' +
  'that run: tell the person what it waits for.';

/** The tools of one endpoint. */
export interface ToolList {
  /** Set on a project's endpoint, whose tools never change under a session. */
  projectId?: string;
  instructions: string;
  list(principal: Principal): Promise<McpTool[]>;
  call(name: string, args: Values, line: CallChannel): Promise<Answer>;
}

export interface Backend {
  database: Sql;
  spec: Spec;
  catalog: Catalog;
  toolRegistry: ToolRegistry;
  runTools: Tool[];
  versions: ProjectVersions;
  graphs: Graphs;
  callees: Callees;
  starts: StartChecks;
  calls: Calls;
  logger: Logger;
  metrics: Metrics;
}

/** `/mcp`: the tools of the config folder. A bad argument is a result here, so that the model reads it. */
export function generalMenu(backend: Backend): ToolList {
  const { database, spec, toolRegistry, versions } = backend;
  const resolve = async ({ entrypoint }: EntrypointTool): Promise<Pick<Start, 'version' | 'entrypoint'>> => {
    const version = await versions.resolve(
      database,
      await findProject(database, entrypoint.project),
      entrypoint.target,
    );
    return { version, entrypoint: findEntrypoint(version, entrypoint.id) };
  };
  const describe = async (
    tool: Tool | EntrypointTool,
    principal: Principal,
  ): Promise<ToolMetadata | undefined> => {
    // While its server is down, a tool is listed only if it declares its own arguments.
    if (isOperationTool(tool))
      return toolRegistry
        .current(tool)
        .catch(() => (Object.keys(tool.input.properties).length > 0 ? tool : undefined));
    const found = await resolve(tool).catch((error: unknown) =>
      Object(error).code === 'not_found' ? undefined : Promise.reject(error),
    );
    return (
      found &&
      withObstacle(
        backend,
        principal,
        found,
        describeEntrypointTool(spec, tool, found.entrypoint, await hintsFor(backend, found)),
      )
    );
  };

  return {
    instructions: APPROVALS,
    async list(principal) {
      const described = await Promise.all(
        toolRegistry.list(principal).map((tool) => describe(tool, principal)),
      );
      return described.flatMap((tool) => (tool ? toMcpTool(tool, mayNameUser(principal)) : []));
    },
    async call(name, args, line) {
      const tool = toolRegistry.find(name);
      if (!tool) throw unknownTool(name, toolRegistry.list(line.principal));
      if (isOperationTool(tool)) return callOperation(backend, tool, args, line);
      assertPermitted(tool, line.principal);
      const found = await resolve(tool);
      const isKept = (key: string): boolean => reservedArgumentsOf(found.entrypoint).includes(key);
      const [kept, input] = [
        filterValues(args, (_, key) => isKept(key)),
        filterValues(args, (_, key) => !isKept(key)),
      ];
      return callEntrypoint(backend, { tool: name }, { ...kept, ...found, input }, line);
    },
  };
}

/** A project's own endpoint, at one version. */
export function projectMenu(backend: Backend, version: ProjectVersion): ToolList {
  const { id: projectId, name: projectName, description, entrypoints, runTools } = version.definition;
  const tools = (runTools ? backend.runTools : []).map((tool) => ({
    ...tool,
    with: { projectId: literal(projectId) },
  }));
  return {
    projectId,
    instructions: [`${projectName}.`, description, WORKFLOWS].filter(Boolean).join(' '),
    async list(principal) {
      const described: ToolMetadata[] = [];
      for (const entrypoint of entrypoints) {
        const tool = describeEntrypoint(
          backend.spec,
          entrypoint,
          await hintsFor(backend, { version, entrypoint }),
        );
        described.push(await withObstacle(backend, principal, { version, entrypoint }, tool));
      }
      return [...described, ...tools].map((tool) => toMcpTool(tool, false));
    },
    async call(name, input, line) {
      const entrypoint = entrypoints.find(({ id }) => id === name);
      if (entrypoint)
        return callEntrypoint(backend, { tool: name, projectId }, { version, entrypoint, input }, line);
      const tool = tools.find((other) => other.name === name);
      if (!tool) throw unknownTool(name, [...entrypoints.map(({ id }) => ({ name: id })), ...tools]);
      return callOperation(backend, tool, input, line).catch((error: unknown) => {
        throw Object(error).code === 'invalid_arguments'
          ? invalidParams(asSignoffError(error, () => {}))
          : error;
      });
    },
  };
}

async function hintsFor(
  { database, graphs, callees }: Backend,
  { version, entrypoint }: Pick<Start, 'version' | 'entrypoint'>,
): Promise<Annotations> {
  const graph = await graphs.of(database, entrypoint.graphId);
  const callables = callees.of(database, version.id);
  return loadOnDemand(() => annotationsOf([graph], callables, callees.operations));
}

/** A tool that its caller cannot start stays listed, so that a model learns what to use in its place. */
async function withObstacle(
  { database, starts }: Backend,
  principal: Principal,
  { version, entrypoint }: Pick<Start, 'version' | 'entrypoint'>,
  tool: ToolMetadata,
): Promise<ToolMetadata> {
  const project = await findProject(database, version.definition.id);
  const obstacle = await starts.obstacleToEntrypoint(database, principal, project, version, entrypoint.id);
  return obstacle
    ? { ...tool, description: `Do not call this tool. ${obstacle.message} ${tool.description}` }
    : tool;
}

async function callOperation(
  { toolRegistry, database }: Backend,
  tool: Tool,
  args: Values,
  { principal }: CallChannel,
): Promise<Answer> {
  // Our own operations audit what they change. A call of another system is audited first, since it may fail after it has acted.
  const details = { tool: tool.name, operation: tool.operation.name };
  const begin = (): Promise<void> => audit(database, principal, [{ type: 'mcp.tool.called', details }]);
  return structured(await toolRegistry.call(tool, args, principal, begin));
}

async function callEntrypoint(
  { calls, logger }: Backend,
  address: Address,
  start: Start,
  line: CallChannel,
): Promise<Answer> {
  const { id: entrypointId, title: entrypointTitle, parameters } = start.entrypoint;
  try {
    return await calls.start(line, address, {
      ...start,
      input: withoutCallId(cachedFieldsSchema(parameters), start.input),
    });
  } catch (thrown) {
    const error = asSignoffError(thrown, (err) =>
      logger.error({ err, tool: address.tool, traceId: line.principal.traceId }, 'a tool failed'),
    );
    const result = await calls.refuse(
      line,
      address,
      { entrypointId, entrypointTitle },
      error.code,
      error.message,
    );
    if (address.projectId && ['invalid_arguments', 'limit_exceeded'].includes(error.code))
      throw invalidParams(error);
    return result;
  }
}

function invalidParams({ code, message, details }: SignoffError): ProtocolError {
  return new ProtocolError(ProtocolErrorCode.InvalidParams, message, { code, ...details });
}

function unknownTool(name: string, tools: { name: string }[]): ProtocolError {
  const hint = suggest(
    name,
    tools.map((tool) => tool.name),
  );
  return new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool ${quote(name)}.${hint}`);
}
