import { type Node, throws } from '../../model/node.js';
import { closure, perGraph, perNode, type Topology } from '../../model/topology.js';

// How a run can leave an unfinished step, as far as the graph shows. The path search follows these too.

export interface Interruption {
  /** The boundary event that the run continues from, or the sub-process that a terminate end event ends. */
  by: Node;
  /** It would take a faulty expression or something in a child run, so the graph does not show that it can happen. */
  isUnsure: boolean;
}

/**
 * The boundary events that can catch an error from a node. An inner one hides the outer ones for the codes that it
 * catches.
 */
function catchers(topology: Topology, from: string, code?: string): Node[] {
  const found: Node[] = [];
  for (const boundary of topology.enclosing(from).flatMap((host) => topology.boundaries(host))) {
    const { trigger, boundary: { host } = {} } = boundary;
    const isLater = found.some((other) => other.boundary?.host !== host && takes(other, code));
    if (trigger?.type === 'error' && !isLater && (code === undefined || takes(boundary, code)))
      found.push(boundary);
  }
  return found;
}

function takes({ trigger }: Node, code?: string): boolean {
  return trigger?.type === 'error' && (trigger.code === undefined || trigger.code === code);
}

function failuresAt(topology: Topology, node: Node): Interruption[] {
  const { errorCode: code, operations, child, endsPath } = node;
  const isSure = throws(node) || !!operations;
  const mayFail = (by: Node): boolean => isSure || !!child || (!!by.catchesInto && !endsPath);
  const interruptions: Interruption[] = catchers(topology, node.id, code)
    .filter(mayFail)
    .map((by) => ({ by, isUnsure: !isSure }));
  const terminates = node.terminates && node.parent;
  return terminates ? [{ by: topology.node(terminates), isUnsure: false }] : interruptions;
}

/**
 * What can interrupt a node on its own branch: its failure, and the timers and messages on it or on enclosing
 * steps.
 */
export const ownInterruptions = perNode((topology, id): Interruption[] => {
  const node = topology.node(id);
  const interruptions = topology
    .enclosing(id)
    .flatMap((host) => [
      ...topology
        .boundaries(host)
        .filter((one) => one.boundary?.interrupting && one.trigger?.type !== 'error'),
      ...(topology.node(host).timeout ? catchers(topology, host, 'timeout') : []),
    ]);
  const timed = node.waits && !node.boundary ? interruptions : [];
  return [...timed.map((by) => ({ by, isUnsure: !!node.child })), ...failuresAt(topology, node)];
});

/** For each scope with parallel branches or items: the nodes inside it whose interruption ends the whole scope. */
const failuresByScope = perGraph((topology): Map<string, Failing[]> => {
  const failing = new Map<string, Failing[]>();
  for (const node of topology.nodes) {
    const scope = node.entries && (node.entries.length > 1 || node.each?.sequential === false);
    const forked = scope ? [node.id] : [];
    for (const id of [
      ...forked,
      ...(topology.startsBranches(node) ? topology.enclosing(node.id).slice(1) : []),
    ])
      failing.set(id, []);
  }
  for (const node of topology.nodes.filter(({ parent }) => parent !== undefined)) {
    for (const interruption of ownInterruptions(topology, node.id).filter(
      ({ isUnsure }) => !isUnsure || !!node.child,
    )) {
      const host = interruption.by.boundary?.host ?? interruption.by.id;
      if (host !== node.id) failing.get(host)?.push({ node, interruption });
    }
  }
  return failing;
});

interface Failing {
  node: Node;
  interruption: Interruption;
}

const aheadOf = perNode((topology, from): Set<string> => {
  const inScope = (id: string): boolean => topology.node(id).parent !== undefined;
  return closure([from], (id) => (inScope(id) ? topology.following(id) : []));
});

/** What can interrupt a node from another branch or item of an enclosing scope. */
export const parallelInterruptions = perNode((topology, id): Interruption[] => {
  if (!topology.node(id).waits) return [];
  return topology.enclosing(id).flatMap((scope) => {
    const isBeside = ({ node }: Failing): boolean =>
      topology.node(scope).each?.sequential === false ||
      !(aheadOf(topology, id).has(node.id) || aheadOf(topology, node.id).has(id));
    return (failuresByScope(topology).get(scope) ?? [])
      .filter(isBeside)
      .map(({ interruption }) => interruption);
  });
});
