import { readsOf } from '../../expressions/expression.js';
import type { Flow, Node } from '../graph.js';
import type { Machine } from '../machine.js';
import type { Visit } from '../state.js';
import { lastWrite, nameOf } from '../variables.js';

// When a loop lets the starter change a value, whoever had agreed to it is asked again. A choice may skip them
// because of the new value, and never because they have answered before.

/** Call when the starter changes, at a visit, a value that was first set at `since`. */
export function noteOutdated({ state }: Machine, visit: Visit, since: number): void {
  for (const [node, at] of Object.entries(state.agreed ?? {}))
    if (at > since)
      state.outdated = { ...state.outdated, [node]: { changedAt: visit.node, visit: visit.id } };
}

/** Call when a step opens, since its people now see the new value. */
export function noteAsked({ state }: Machine, node: string): void {
  delete state.outdated?.[node];
}

/** The flows that a choice takes, given those that its conditions chose. */
export function withoutSkipping(machine: Machine, choice: Node, taken: Flow[]): Flow[] {
  const { topology, state, variables } = machine;
  const flows = topology.outgoing(choice.id).filter(({ decision }) => decision !== 'refused');
  const read = state.outdated
    ? readsOf({ kind: 'list', items: flows.flatMap((flow) => flow.condition ?? []) }).names
    : [];
  let result = taken;
  for (const [decision, { changedAt, visit }] of Object.entries(state.outdated ?? {})) {
    const leadsThere = ({ to }: Flow): boolean =>
      topology
        .around(decision)
        .some((step) => topology.downstream([to], changedAt).has(step) && step !== changedAt);
    const after = topology.downstream(topology.around(decision), changedAt);
    const isFromEarlierPass = (name: string): boolean => {
      const last = read.includes(nameOf(machine, name)) ? lastWrite(machine, name) : undefined;
      return !!last?.node && last.visit < visit && last.node !== changedAt && after.has(last.node);
    };
    const isBefore = topology.downstream([changedAt], decision).has(choice.id) && choice.id !== decision;
    if (!isBefore || result.some(leadsThere) || !Object.keys(variables).some(isFromEarlierPass)) continue;
    const way = flows.find(leadsThere);
    if (way) result = topology.splitOf(choice) === 'exclusive' ? [way] : [...result, way];
  }
  return result;
}
