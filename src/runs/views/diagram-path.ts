import { isDeepStrictEqual } from 'node:util';
import { unique } from '../../base/values.js';
import { parsableId } from '../../bpmn/xml-text.js';
import type { Graph } from '../../engine/model/graph.js';
import type { State, Visit } from '../../engine/model/state.js';
import { standingRefusals } from '../../engine/model/token.js';
import { topologyOf } from '../../engine/nodes/index.js';
import { liveTokens, mergeTokens } from '../../engine/rules/refusals/refusals.js';
import { entryFlowOf, joinOf } from '../../processes/step-drawing.js';

/** Ids of elements in the run's drawing. */
export interface Path {
  taken: string[];
  open: string[];
  stopped: string[];
}

/** The elements that a run has passed, waits at, or was stopped at. Steps that going back has undone are left out. */
export function pathOf(graph: Graph, state: State): Path {
  const { visits, arrivals, outcome } = state;
  const topology = topologyOf(graph);
  const nodeOf = new Map(visits.map(({ id, node }) => [id, node]));
  const flowsInto = ({ node, causes, consumed }: Visit): (string | undefined)[] => {
    if (consumed?.some(({ flow }) => flow)) return consumed.map(({ flow }) => flow);
    const flows = causes.flatMap((cause) => topology.outgoing(nodeOf.get(cause) ?? node));
    return flows.filter(({ to }) => to === node).map(({ id }) => id);
  };
  const forks = (visit: Visit): string[] => {
    const node = topology.node(visit.node);
    if (graph.notation !== 'yaml' || !node.entries) return [];
    return [node.id, ...node.entries.map(entryFlowOf), ...(visit.status === 'done' ? [joinOf(node.id)] : [])];
  };
  const nodes = (test: (visit: Visit) => unknown): string[] => visits.filter(test).map(({ node }) => node);
  const drawn = (ids: (string | undefined)[]): string[] =>
    unique(ids.filter((id) => id !== undefined)).map(parsableId);
  const isLive = ({ status }: Visit): boolean => status === 'open' && !outcome;
  return {
    taken: drawn([
      ...nodes(({ status }) => status === 'done'),
      ...visits.flatMap(flowsInto),
      ...visits.flatMap(forks),
      ...arrivals.map(({ flow }) => flow),
    ]),
    open: drawn(nodes((visit) => isLive(visit) && !visit.incident && forks(visit).length === 0)),
    stopped: drawn([
      ...nodes((visit) => isLive(visit) && visit.incident),
      ...refusedSteps(state),
      outcome?.status === 'success' ? undefined : outcome?.node,
    ]),
  };
}

/**
 * The steps whose refusal still counts, or became the run's result. For a refusal in a child run, it is the calling
 * step.
 */
function refusedSteps(state: State): string[] {
  const { visits, outcome } = state;
  if (!outcome) return standingRefusals(mergeTokens(liveTokens(state))).map(({ node }) => node);
  const { refusals = [] } = mergeTokens(outcome.refusal ? visits.map(({ token }) => token) : []);
  return refusals
    .filter(({ status, summary: told }) => status === 'stands' || isDeepStrictEqual(told, outcome.refusal))
    .map(({ node }) => node);
}
