import type { Logger } from 'pino';
import type { Principal } from '../../access/principal.js';
import { CallFailure, SignoffError } from '../../base/errors.js';
import type { Values } from '../../base/values.js';
import type { Chat } from '../../catalog/agent-chat.js';
import type { Catalog } from '../../catalog/catalog.js';
import type { Connection } from '../../connections/connection.js';
import type { Connections } from '../../connections/connections.js';
import type { FailedCall, Sending } from '../../engine/model/commands.js';
import type { ModelRequest } from '../../engine/model/conversation.js';
import type { WriteKeys } from '../../engine/rules/writes/record.js';
import type { Operation } from '../../schema/operation.js';
import { splitName } from '../../schema/operation.js';
import type { RunRow } from '../store/run-rows.js';
import type { CallJob } from './payloads.js';

export type CallOutcome = { type: 'result'; result: unknown } | Omit<FailedCall, 'ticket'>;

/** A call that is ready to be made. */
export interface PreparedCall {
  /** Undefined for a read. */
  writeOptions?: WriteOptions;
  /** Throws only if the database is away, which is no failure of the call. */
  make(input: Values, principal: Principal, key: string): Promise<CallOutcome>;
}

/** Makes the calls of steps, agents and hooks, outside any transaction. */
export class OperationCaller {
  constructor(
    private readonly catalog: Catalog,
    private readonly connections: Connections,
    private readonly chat: Chat,
    private readonly logger: Logger,
  ) {}

  /** Finds out whether an operation is a write, for which an MCP server may have to be asked. */
  async prepare(name: string, keys: WriteKeys & { spellings?: Values }): Promise<PreparedCall> {
    const [connectionName] = splitName(name);
    const connection = this.connections.configured(connectionName);
    const found = this.catalog.resolve(name);
    const operation = await found.catch(() => undefined);
    const make: PreparedCall['make'] = async (input, principal, key) => {
      const outcome = await this.attempt(async () => {
        await found;
        const spelled = await this.catalog.applySpellings(name, input, keys.spellings);
        return this.catalog.invokeOnce(name, spelled, principal, key, keys.failsWith);
      });
      const isUnconfigured = outcome.type === 'failure' && !!connectionName && !connection;
      return isUnconfigured ? { ...outcome, isUnconfigured, isFinal: true } : outcome;
    };
    return { writeOptions: writeOptionsOf(operation, keys, connection), make };
  }

  async think(request: ModelRequest): Promise<CallOutcome> {
    const outcome = await this.attempt(() => this.chat.round(request));
    const isUnconfigured = outcome.type === 'failure' && !this.connections.configured(request.model);
    return isUnconfigured ? { ...outcome, isUnconfigured, isFinal: true } : outcome;
  }

  private async attempt(work: () => Promise<unknown>): Promise<CallOutcome> {
    try {
      return { type: 'result', result: JSON.parse(JSON.stringify(await work())) };
    } catch (error) {
      if (!(error instanceof SignoffError)) {
        this.logger.error({ err: error }, 'a step failed');
        return {
          type: 'failure',
          code: 'internal',
          message: "The server's log has the cause.",
          uncatchable: true,
        };
      }
      const { code, message, details } = error;
      if (code === 'unavailable') throw error;
      // An app's own function has thrown, at some point of its work.
      const effect =
        error instanceof CallFailure ? error.effect : code === 'internal' ? 'unknown' : undefined;
      return { type: 'failure', code, message, effect, retryAfter: Number(details.retryAfter ?? 0) };
    }
  }
}

/** A step acts as the starter, with what the starting key could do. Its author, not that key, chose its connections. */
export function principalOf({ keyId, startedBy, permissions, projectId }: RunRow): Principal {
  const projects = projectId ? [projectId] : [];
  return {
    keyId,
    userId: startedBy,
    permissions: [...permissions, 'connections.call'],
    projects,
    via: 'step',
  };
}

/** What is known of a write. */
export type WriteOptions = Pick<Sending, 'idempotent' | 'repeats' | 'timeoutMs' | 'startsRun'>;

/** For an operation that is no connection's, and so has no `timeoutSeconds`. */
const DEFAULT_TIMEOUT_SECONDS = 30;

/** Undefined for a read. An operation that is not known is a write. `own` are the keys of its step or hook. */
export function writeOptionsOf(
  operation: Operation | undefined,
  own: WriteKeys,
  connection: Connection | undefined,
): WriteOptions | undefined {
  const said = [own, connection];
  const says = (key: keyof WriteKeys): boolean =>
    !!said.map((keys) => keys?.[key]).find((value) => value !== undefined);
  if (operation?.readOnly || said.some((keys) => keys?.harmless)) return undefined;
  return {
    idempotent: says('idempotent') || !!operation?.idempotent || !!operation?.isKeyed,
    repeats: says('repeat') || !!operation?.setsState,
    timeoutMs: 1000 * (connection?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS),
    startsRun: operation?.name === 'startProcess' || operation?.name === 'startWorkflowRun',
  };
}

export function sendingOf(
  { ticket, operation, input, retry, key, attempt }: Extract<CallJob, { type: 'call' }>,
  writeOptions: WriteOptions,
): Sending {
  return { type: 'sending', ticket, operation, input, retry, key, attempt, ...writeOptions };
}
