import type { Connection } from '../../connections/connection.js';
import type { Sending } from '../../engine/model/commands.js';
import type { WriteKeys } from '../../engine/rules/writes/record.js';
import type { Operation } from '../../schema/operation.js';
import type { CallJob } from './payloads.js';

/** What is known of a write. */
export type WriteOptions = Pick<Sending, 'idempotent' | 'repeats' | 'timeoutMs' | 'startsRun'>;

/** For an operation that is no connection's, and so has no `timeoutSeconds`. */
const USUAL_SECONDS = 30;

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
    timeoutMs: 1000 * (connection?.timeoutSeconds ?? USUAL_SECONDS),
    startsRun: operation?.name === 'startProcess' || operation?.name === 'startWorkflowRun',
  };
}

export function sendingOf(
  { ticket, operation, input, retry, key, attempt }: Extract<CallJob, { type: 'call' }>,
  terms: WriteOptions,
): Sending {
  return { type: 'sending', ticket, operation, input, retry, key, attempt, ...terms };
}
