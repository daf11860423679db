import { groupBy } from '../../base/values.js';
import { START } from './graph.js';
import { closure, perGraph, perNode, type Topology } from './topology.js';

/** The dominators of a node: the nodes on every path from the start to it, including itself. */
export const dominatorsOf = perNode((topology, id): Set<string> => {
  const nearest = nearestDominators(topology);
  return closure([id], (node) => [nearest.get(node) ?? node]);
});

/** The edges into each node: the reverse of `Topology.following`. */
export const precedingIn = perGraph((topology): Map<string, { from: string; to: string }[]> => {
  const edges = topology.nodes.flatMap(({ id: from }) =>
    topology.following(from).map((to) => ({ from, to })),
  );
  return groupBy(edges, ({ to }) => to);
});

/** Each node's immediate dominator, found by the iterative method of Cooper, Harvey and Kennedy. */
const nearestDominators = perGraph((topology): Map<string, string> => {
  const order = postorder(topology);
  const rank = new Map(order.map((id, index) => [id, index]));
  const into = precedingIn(topology);
  const nearest = new Map([[START, START]]);
  const common = (one: string, other: string): string => {
    let [a, b] = [one, other];
    while (a !== b) {
      if ((rank.get(a) ?? 0) < (rank.get(b) ?? 0)) a = nearest.get(a) ?? START;
      else b = nearest.get(b) ?? START;
    }
    return a;
  };
  for (let changed = true; changed; ) {
    changed = false;
    for (const id of order.toReversed().slice(1)) {
      const sources = (into.get(id) ?? []).map(({ from }) => from).filter((from) => nearest.has(from));
      const found = sources.reduce(common);
      changed ||= nearest.get(id) !== found;
      nearest.set(id, found);
    }
  }
  return nearest;
});

function postorder(topology: Topology): string[] {
  const order: string[] = [];
  const seen = new Set([START]);
  const stack = [{ id: START, left: topology.following(START) }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const id = top.left.pop();
    if (id === undefined) {
      order.push(top.id);
      stack.pop();
    } else if (!seen.has(id)) {
      seen.add(id);
      stack.push({ id, left: topology.following(id) });
    }
  }
  return order;
}
