import type { Expression } from '../../expressions/expression.js';
import { nodeOf } from '../nodes/index.js';
import { type Flow, GRAPH_FORMAT, type Graph, RESUBMIT, START } from './graph.js';
import type { Assignment } from './task.js';

/** The parts of a graph that a compiler produces. `entries` are the nodes that a run begins with. */
export interface GraphParts extends Omit<Graph, 'format'> {
  entries: string[];
  /** Whether a run begins at one of the entries, or at all of them. */
  entrySplit: 'exclusive' | 'parallel';
}

/**
 * Completes a compiled graph: adds `START` and `RESUBMIT`, and the nodes that other nodes need, such as an agent's
 * approval task.
 */
export function assembleGraph({ nodes, flows, entries, entrySplit, ...rest }: GraphParts): Graph {
  const name = 'Resubmit';
  const title: Expression = { kind: 'literal', value: name };
  const by: Assignment = { users: [], roles: [], starter: true };
  const link = (from: string, to: string): Flow => ({ id: `${from}>${to}`, from, to });
  return {
    format: GRAPH_FORMAT,
    nodes: [
      { kind: 'gateway', id: START, name: 'Start', split: entrySplit },
      { kind: 'task', id: RESUBMIT, name, taskKind: 'resubmit', title, form: rest.parameters, by },
      ...nodes,
      ...nodes.flatMap((definition) => nodeOf(definition).addedNodes ?? []),
    ],
    flows: [link(RESUBMIT, START), ...entries.map((entry) => link(START, entry)), ...flows],
    ...rest,
  };
}
