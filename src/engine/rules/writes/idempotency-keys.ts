import { digest } from '../../../base/digest.js';
import type { Machine } from '../../model/machine.js';
import { holdsTicket, type State, type Visit } from '../../model/state.js';
import { visitKeyOf } from './ledger.js';
import type { WriteLocation } from './record.js';

export interface WriteAddress extends WriteLocation {
  visitKeys: string[];
  /** The id of the topmost run. */
  runId: string;
}

/**
 * Where a visit's write is made. Undefined if a run above no longer waits for this one, which is then being cancelled.
 * With `isPast`, the steps that called it may be done.
 */
export function addressOf(
  machine: Machine,
  visit: Visit,
  operation: string,
  isPast = false,
): WriteAddress | undefined {
  const { state, context } = machine;
  const callers = state.run.depth > 0 ? context.callers() : [];
  const calls = callers.flatMap(({ state: above, ticket }) => {
    const call = above.visits.find((one) => (isPast ? one.ticket === ticket : holdsTicket(one, ticket)));
    return call ? [{ state: above, visit: call }] : [];
  });
  if (calls.length < state.run.depth) return undefined;
  const chain = [...calls, { state, visit }];
  return {
    path: JSON.stringify([...chain.flatMap((one) => [one.state.run.processCode, one.visit.node]), operation]),
    items: chain.flatMap((one) => indexesAt(one.state, one.visit)).join(),
    visitKeys: chain.map((one) => visitKeyOf(one.state.run, one.visit)),
    runId: (calls[0]?.state ?? state).run.runId,
  };
}

function indexesAt(state: State, { scope, index }: Visit): number[] {
  const outer = state.visits.find(({ id }) => id === scope);
  return [...(outer ? indexesAt(state, outer) : []), ...(index === undefined ? [] : [index])];
}

/** It depends on no id that a run draws on its way, so a run that is restored from a backup comes to the same key. */
export function keyAt({ runId, path, items }: WriteAddress, ordinal: number): string {
  return `${runId}.${digest([path, items, ordinal]).slice(0, 16)}`;
}
