import { own } from '../../../base/values.js';
import { quote } from '../../../base/wording.js';
import type { NodeBase } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { State } from '../../model/state.js';
import { perGraph, type Topology } from '../../model/topology.js';

// A call's response may hold more than the people in the run should see, so it is hidden from them. Values that the
// author maps from it are shown.

/** The variable that stores a step's whole response: its result, or the output that is named after the step. */
export function answerVariableOf({ id, yields, output }: NodeBase): string | undefined {
  return yields ?? (own(output, id) && id);
}

const keptAnswers = perGraph(({ nodes }): string[] => nodes.flatMap((node) => node.answerVariable ?? []));

/** The variables that hold the response of a call, made in this run or in one that passed them to it. */
export function returnedNames(topology: Topology, state: State): string[] {
  return [...keptAnswers(topology), ...(state.returned ?? [])];
}

/** Records that these variables, which came from another run, hold the response of a call. */
export function noteReturned({ state }: Machine, names: string[] = []): void {
  if (names.length > 0) state.returned = [...new Set([...(state.returned ?? []), ...names])];
}

/** A variable's value for an error message, unless it is the response of a call. */
export function describeValue({ topology, state }: Machine, name: string, value: unknown): string {
  return returnedNames(topology, state).includes(name) ? 'what a call returned' : quote(value);
}
