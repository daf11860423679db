import { own } from '../../../base/values.js';
import { quote } from '../../../base/wording.js';
import type { Graph, Node } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { State } from '../../model/state.js';
import { perGraph, topologyOf } from '../../model/topology.js';

// What a call returned may be more than those in the run should see. What the author maps from it is meant for them.

function keepsAnswerIn(node: Node): string | undefined {
  const isCall = node.kind === 'call' || node.kind === 'agent';
  if (node.yields) return isCall || node.kind === 'child' || node.kind === 'scope' ? node.yields : undefined;
  return isCall && own(node.output, node.id) ? node.id : undefined;
}

const keptAnswers = perGraph(({ graph }): string[] =>
  graph.nodes.flatMap((node) => keepsAnswerIn(node) ?? []),
);

/** The variables that hold what a call returned, in this run or in one that handed them over. */
export function returnedNames(graph: Graph, state: State): string[] {
  return [...keptAnswers(topologyOf(graph)), ...(state.returned ?? [])];
}

/** Call with the names that another run hands over as they are. */
export function noteReturned({ state }: Machine, names: string[] = []): void {
  if (names.length > 0) state.returned = [...new Set([...(state.returned ?? []), ...names])];
}

/** A variable's value for a message. */
export function describeValue({ topology, state }: Machine, name: string, value: unknown): string {
  return returnedNames(topology.graph, state).includes(name) ? 'what a call returned' : quote(value);
}
