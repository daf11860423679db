import type { Operation } from '../config/spec.js';
import type { Sending } from '../engine/model/commands.js';
import type { WriteKeys } from '../engine/rules/writes/record.js';
import type { CallJob } from './jobs.js';

/** What is known of a write. */
export type Terms = Pick<Sending, 'idempotent' | 'repeats'>;

/** Undefined for a read. An operation that is not known is a write. `said` are the keys of its step or hook, and of its connection. */
export function termsOf(
  operation: Operation | undefined,
  ...said: (WriteKeys | undefined)[]
): Terms | undefined {
  const says = (key: keyof WriteKeys): boolean =>
    !!said.map((keys) => keys?.[key]).find((value) => value !== undefined);
  if (operation?.readOnly || said.some((keys) => keys?.harmless)) return undefined;
  return {
    idempotent: says('idempotent') || !!operation?.idempotent || !!operation?.isKeyed,
    repeats: says('repeat') || !!operation?.setsState,
  };
}

export function sendingOf(
  { ticket, operation, input, retry, key, attempt }: Extract<CallJob, { type: 'call' }>,
  terms: Terms,
): Sending {
  return { type: 'sending', ticket, operation, input, retry, key, attempt, ...terms };
}
