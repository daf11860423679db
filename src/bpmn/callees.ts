import type { Problem } from '../base/problems.js';
import { quote } from '../base/wording.js';
import type { Graph } from '../engine/model/graph.js';

/** Warnings for the call activities whose process is not among `known`. Reaching one is an incident. */
export function missingCallees(graph: Graph, known: string[]): Problem[] {
  return graph.nodes.flatMap((node) => {
    if (node.kind !== 'child' || node.processCode.kind !== 'literal') return [];
    const callee = String(node.processCode.value);
    const message = `callActivity ${quote(node.id)} calls ${quote(callee)}, which must be deployed before a run reaches it.`;
    return known.includes(callee)
      ? []
      : [{ line: 1, column: 1, message, elementId: node.id, kind: 'callActivity' }];
  });
}
