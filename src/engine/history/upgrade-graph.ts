import type { Fields } from '../../schema/fields.js';
import { type Entrypoint, GRAPH_FORMAT, type Graph, type Semantics } from '../model/graph.js';
import type { NodeDefinition } from '../nodes/index.js';

/** A graph of format 1 had `steps` if it was compiled from YAML, and all its semantics followed from that. */
export interface FormatOneGraph extends Pick<Graph, 'nodes' | 'flows' | 'parameters' | 'initiators'> {
  format: 1;
  steps?: { results: Record<string, string>; fields: Fields; entrypoint?: Entrypoint };
}

export function upgradeGraph(stored: Graph | FormatOneGraph): Graph {
  if ('semantics' in stored) return stored;
  const { steps, ...graph } = stored;
  const semantics: Semantics = {
    sharesVariables: !steps,
    exposesDecision: !steps,
    errorsFailStep: !!steps,
    nullIsEmptyList: !!steps,
    loopsMayBeVotes: !steps,
  };
  // In a diagram, only a bind file that declared the parameters could make one required.
  const declared = !!steps || Object.values(graph.parameters).some(({ required }) => required);
  return {
    ...graph,
    format: GRAPH_FORMAT,
    notation: steps ? 'yaml' : 'bpmn',
    semantics,
    nodes: steps ? graph.nodes.map(withGuard) : graph.nodes,
    results: steps?.results ?? {},
    types: steps?.fields,
    entrypoint: steps?.entrypoint,
    ...(declared && { declared }),
  };
}

/** In format 1, only its id showed that a gateway was the `if` of a step. */
function withGuard(node: NodeDefinition): NodeDefinition {
  return node.kind === 'gateway' && node.id.endsWith(':if')
    ? { ...node, guards: node.id.slice(0, -3) }
    : node;
}
