import type { Problem } from '../base/problems.js';
import { quote } from '../base/wording.js';
import type { Graph } from '../engine/model/graph.js';
import { calledCode } from '../engine/model/node.js';
import { topologyOf } from '../engine/nodes/index.js';

/** Warnings for the call activities whose process is not among `known`. Reaching one is an incident. */
export function missingCallees(graph: Graph, known: string[]): Problem[] {
  return topologyOf(graph).nodes.flatMap((node) => {
    const callee = node.child && calledCode(node.child);
    if (callee === undefined) return [];
    const message = `callActivity ${quote(node.id)} calls ${quote(callee)}, which must be deployed before a run reaches it.`;
    return known.includes(callee)
      ? []
      : [{ line: 1, column: 1, message, elementId: node.id, kind: 'callActivity' }];
  });
}
