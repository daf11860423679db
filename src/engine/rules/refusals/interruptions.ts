import type { Node } from '../../model/node.js';
import { throws } from '../../model/node.js';
import { closure, perGraph, perNode, type Topology } from '../../model/topology.js';

// The ways in which a run can leave a step that is not done, as far as the model shows.

export interface Interruption {
  /** The boundary that the run goes on from, or the sub-process that a terminate end ends. */
  by: Node;
  /** It takes a mistake in an expression, or something in another run, so the model does not show it to happen. */
  isUnsure: boolean;
}

/** The boundaries that can take an error from a node: for each code, only the innermost. */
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

/** What can end a visit of a node itself: its own failure, and the timers and messages of the steps around it. */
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

/** For each scope that runs branches or items side by side, what can fail in it and so end more than itself. */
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

/** What can end a visit of a node from another branch or item of a scope around it. */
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
