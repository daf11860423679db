import type { NodeBase } from '../model/graph.js';
import { baseOf, finishAtOnce, type Join, type Node, type Split } from '../model/node.js';

/** Routes tokens and does nothing else. Start events, link events and plain throw events compile to gateways too. */
export interface GatewayDefinition extends NodeBase {
  kind: 'gateway';
  split: Split;
  join?: Join;
  /** If this gateway is a step's `if`: the id of that step. */
  guards?: string;
}

export function gatewayNode(definition: GatewayDefinition): Node {
  const { split, join, guards } = definition;
  return {
    ...baseOf(definition),
    split,
    join,
    guards,
    onlyRoutes: true,
    passesThrough: true,
    open: finishAtOnce,
    describe: () => ({ kind: `${split} gateway`, symbol: ['ExclusiveGateway'] }),
    compare: (usual) => ({ ...usual, guards: null }),
  };
}
