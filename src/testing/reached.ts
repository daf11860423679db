import { unique } from '../base/values.js';
import { parsableId } from '../bpmn/ids.js';
import { stepIdsOf } from '../config/workflows.js';
import type { Graph } from '../engine/graph.js';
import type { State } from '../engine/state.js';
import { pathOf } from '../runs/path.js';

/**
 * The steps on a run's drawn path, in the order in which it entered them. The flows give that order. A branch's
 * first step has no flow into it, and follows the step that holds it.
 */
export function reachedSteps(graph: Graph, state: State): string[] {
  const { taken, open, stopped } = pathOf(graph, state);
  const drawn = new Set([...taken, ...open, ...stopped]);
  const flows = new Map(graph.flows.map((flow) => [parsableId(flow.id), flow]));
  const nodes = new Map(graph.nodes.map((node) => [parsableId(node.id), node]));
  const withEntries = (id: string): string[] => {
    const node = nodes.get(parsableId(id));
    const entries = node?.kind === 'scope' ? node.entries : [];
    return [id, ...entries.filter((entry) => drawn.has(parsableId(entry))).flatMap(withEntries)];
  };
  const alongFlows = taken.flatMap((id) => flows.get(id) ?? []).flatMap(({ from, to }) => [from, to]);
  const others = [...drawn].flatMap((id) => nodes.get(id)?.id ?? []);
  const steps = new Set(stepIdsOf(graph));
  return unique([...alongFlows, ...others].flatMap(withEntries)).filter((id) => steps.has(id));
}
