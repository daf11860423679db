import { own } from '../../../base/values.js';
import { quote } from '../../../base/wording.js';
import type { NodeBase } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { State } from '../../model/state.js';
import { perGraph, type Topology } from '../../model/topology.js';

// What a call returned may be more than those in the run should see. What the author maps from it is meant for them.

/** The variable in which a step that calls out keeps the whole answer: its result, or an output that has its own id. */
export function answerVariableOf({ id, yields, output }: NodeBase): string | undefined {
  return yields ?? (own(output, id) && id);
}

const keptAnswers = perGraph(({ nodes }): string[] => nodes.flatMap((node) => node.answerVariable ?? []));

/** The variables that hold what a call returned, in this run or in one that handed them over. */
export function returnedNames(topology: Topology, state: State): string[] {
  return [...keptAnswers(topology), ...(state.returned ?? [])];
}

/** Call with the names that another run hands over as they are. */
export function noteReturned({ state }: Machine, names: string[] = []): void {
  if (names.length > 0) state.returned = [...new Set([...(state.returned ?? []), ...names])];
}

/** A variable's value for a message. */
export function describeValue({ topology, state }: Machine, name: string, value: unknown): string {
  return returnedNames(topology, state).includes(name) ? 'what a call returned' : quote(value);
}
