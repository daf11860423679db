import { SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import type { Values } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import type { Outside } from '../catalog/catalog.js';
import { type Connection, splitName } from '../config/connections.js';
import type { Operation } from '../config/spec.js';
import type { McpServer } from './mcp.js';
import { callRest } from './rest.js';
import { Wire } from './wire.js';

const FRESH_MS = 60_000;
/** A client is waiting for its own list of tools meanwhile. */
const DISCOVERY_SECONDS = 10;

interface Link {
  wire: Wire;
  server?: Promise<McpServer>;
  listed?: { at: number; operations: Promise<Operation[]> };
}

/** The connections of the current config. Nothing is contacted, or even loaded, until it is needed. */
export class Connections implements Outside {
  private links = new Map<string, Link>();

  constructor(private readonly limits: Limits) {}

  replace(connections: Map<string, Connection>): void {
    this.links = new Map(
      [...connections].map(([name, connection]) => [name, { wire: new Wire(connection, this.limits) }]),
    );
  }

  wire(name: string): Wire {
    return this.link(name).wire;
  }

  async operationsOf(name: string): Promise<Operation[]> {
    const link = this.link(name);
    const { kind, operations, timeoutSeconds } = link.wire.connection;
    if (kind !== 'mcp') return [...operations.values()];
    if (link.listed && Date.now() - link.listed.at < FRESH_MS) return link.listed.operations;
    const discovered = serverOf(link).then((server) =>
      server.discover(Math.min(timeoutSeconds, DISCOVERY_SECONDS)),
    );
    link.listed = { at: Date.now(), operations: discovered };
    discovered.catch(() => delete link.listed);
    return discovered;
  }

  async find(name: string, isSecondLook = false): Promise<Operation> {
    const [connection] = splitName(name);
    const link = this.link(connection);
    const described = link.wire.connection.operations.get(name);
    if (described) return described;
    const wasListed = !!link.listed;
    const operations = await this.operationsOf(connection);
    const found = operations.find((operation) => operation.name === name);
    if (found) return found;
    // The server may have gained the tool since it was listed.
    delete link.listed;
    if (wasListed && !isSecondLook) return this.find(name, true);
    const hint = suggest(
      name,
      operations.map((operation) => operation.name),
    );
    throw new SignoffError('not_found', `There is no operation ${quote(name)}.${hint}`);
  }

  async call({ name }: Operation, input: Values, key: string): Promise<unknown> {
    const [connection, id] = splitName(name);
    const link = this.link(connection);
    const described = link.wire.connection.operations.get(name);
    return described
      ? callRest(link.wire, described.encoding, input, key)
      : (await serverOf(link)).call(id, input, key);
  }

  private link(name: string): Link {
    const link = this.links.get(name);
    if (link) return link;
    throw new SignoffError('not_found', `connections.yaml has no connection ${quote(name)}.`);
  }
}

function serverOf(link: Link): Promise<McpServer> {
  link.server ??= import('./mcp.js').then(({ McpServer }) => new McpServer(link.wire));
  return link.server;
}
