import { SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import type { Values } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import { exactInput } from '../schema/long-integers.js';
import type { Operation } from '../schema/operation.js';
import { splitName } from '../schema/operation.js';
import { CallProgress } from './call-progress.js';
import { ConcurrencyLimiter } from './concurrency-limiter.js';
import type { Connection } from './connection.js';
import { ConnectionClient } from './connection-client.js';
import type { McpClient } from './mcp-client.js';
import { callRest } from './openapi-requests.js';

const FRESH_MS = 60_000;
/** A client is waiting for its own list of tools meanwhile. */
const DISCOVERY_SECONDS = 10;

interface Link {
  wire: ConnectionClient;
  server?: Promise<McpClient>;
  listed?: { at: number; operations: Promise<Operation[]> };
  /** The last list that the server gave. It stands in while the server is down. */
  known?: Operation[];
}

/** The connections of the current config. Nothing is contacted, or even loaded, until it is needed. */
export class Connections {
  private links = new Map<string, Link>();

  readonly limiter = new ConcurrencyLimiter((name) => this.configured(name)?.maxConcurrent ?? Infinity);

  constructor(private readonly limits: Limits) {}

  replace(connections: Map<string, Connection>): void {
    this.links = new Map(
      [...connections].map(([name, connection]) => {
        const before = this.links.get(name);
        const known = before?.wire.connection.url === connection.url ? before?.known : undefined;
        return [name, { wire: new ConnectionClient(connection, this.limits), known }];
      }),
    );
  }

  configured(name: string): Connection | undefined {
    return this.links.get(name)?.wire.connection;
  }

  wire(name: string): ConnectionClient {
    return this.link(name).wire;
  }

  async operationsOf(name: string): Promise<Operation[]> {
    const link = this.link(name);
    const { kind, operations } = link.wire.connection;
    if (kind !== 'mcp') return [...operations.values()];
    return link.listed && Date.now() - link.listed.at < FRESH_MS ? link.listed.operations : relist(link);
  }

  async find(name: string): Promise<Operation> {
    const [connection] = splitName(name);
    const link = this.link(connection);
    const described = link.wire.connection.operations.get(name);
    if (described) return described;
    const isNamed = (operation: Operation): boolean => operation.name === name;
    const { known } = link;
    let operations = await this.operationsOf(connection);
    // The server may have gained the tool since it gave that list.
    if (operations === known && !operations.some(isNamed)) operations = await discover(link);
    const found = operations.find(isNamed);
    if (found) return found;
    const hint = suggest(
      name,
      operations.map((operation) => operation.name),
    );
    throw new SignoffError('not_found', `There is no operation ${quote(name)}.${hint}`);
  }

  async call(
    { name, input: schema }: Operation,
    given: Values,
    key: string,
    failsWith: number[] = [],
  ): Promise<unknown> {
    const [connection, id] = splitName(name);
    const link = this.link(connection);
    const input = exactInput(schema, given);
    const described = link.wire.connection.operations.get(name);
    const attempt = new CallProgress([...failsWith, ...(link.wire.connection.failsWith ?? [])]);
    return described
      ? callRest(link.wire, described.encoding, input, key, attempt)
      : (await serverOf(link)).call(id, input, key, attempt);
  }

  /** For a caller who waits for the answer, and so for no longer than a call may take. */
  async withinConcurrencyLimit<T>(connection: string, work: () => Promise<T>): Promise<T> {
    const wire = this.wire(connection);
    const release = await this.limiter.take(
      connection,
      AbortSignal.timeout(wire.connection.timeoutSeconds * 1000),
    );
    if (!release) throw wire.failure('is busy with other calls (maxConcurrent), so this one was not made');
    return work().finally(release);
  }

  private link(name: string): Link {
    const link = this.links.get(name);
    if (link) return link;
    throw new SignoffError('not_found', `connections.yaml has no connection ${quote(name)}.`);
  }
}

function relist(link: Link): Promise<Operation[]> {
  const operations = discover(link).catch((error: unknown) => {
    if (link.known) return link.known;
    delete link.listed;
    throw error;
  });
  link.listed = { at: Date.now(), operations };
  return operations;
}

async function discover(link: Link): Promise<Operation[]> {
  const server = await serverOf(link);
  link.known = await server.discover(Math.min(link.wire.connection.timeoutSeconds, DISCOVERY_SECONDS));
  link.listed = { at: Date.now(), operations: Promise.resolve(link.known) };
  return link.known;
}

function serverOf(link: Link): Promise<McpClient> {
  link.server ??= import('./mcp-client.js').then(({ McpClient }) => new McpClient(link.wire));
  return link.server;
}
