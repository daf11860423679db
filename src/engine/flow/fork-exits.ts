import type { Flow } from '../model/graph.js';
import { perGraph, type Topology } from '../model/topology.js';

// Finds the flows that escape from a fork: they leave one branch before the join, and loop back to before the fork.

const escapesOf = perGraph(findEscapes);

/**
 * The fork that a flow escapes from, if any. Taking the flow must cancel the other branches. Otherwise the second
 * pass would open their steps twice, and the join would count an approval from the first pass.
 */
export function escapedFork(topology: Topology, flow: Flow): string | undefined {
  return escapesOf(topology).get(flow);
}

function findEscapes(topology: Topology): Map<Flow, string> {
  const escapes = new Map<Flow, { fork: string; size: number }>();
  for (const fork of topology.nodes.filter((node) => topology.isFork(node))) {
    const returning = topology.upstream([fork.id]);
    const branches = topology.outgoing(fork.id).map((flow) => flow.to);
    if (!branches.some((id) => returning.has(id))) continue;
    const block = blockOf(topology, fork.id, branches);
    const sources = [...block].flatMap((id) => [id, ...interruptions(topology, id)]);
    for (const flow of sources.flatMap((id) => topology.outgoing(id))) {
      const leaves = !block.has(flow.to) && returning.has(flow.to) && !isExit(topology, block, flow);
      // A flow that escapes from nested forks cancels the outermost.
      if (leaves && block.size > (escapes.get(flow)?.size ?? 0)) {
        escapes.set(flow, { fork: fork.id, size: block.size });
      }
    }
  }
  return new Map([...escapes].map(([flow, { fork }]) => [flow, fork]));
}

function interruptions(topology: Topology, host: string): string[] {
  return topology
    .boundaries(host)
    .filter((node) => node.boundary?.interrupting)
    .map((node) => node.id);
}

/** The nodes between a fork and the joins at which its branches meet, those joins included. */
function blockOf(topology: Topology, fork: string, branches: string[]): Set<string> {
  const inside = topology.downstream(branches, fork);
  const joins = [...inside].filter((id) => id !== fork && topology.joinOf(id));
  const meetings = joins.filter((join) => meets(topology, fork, branches, join));
  const before = topology.upstream(meetings, fork);
  return new Set([...inside].filter((id) => id !== fork && before.has(id)));
}

/** Whether branches meet at a join: some branch can reach one of its incoming flows that another cannot. */
function meets(topology: Topology, fork: string, branches: string[], join: string): boolean {
  const feeding = topology.incoming(join).map((flow) => {
    const sources = topology.upstream([flow.from], fork);
    return branches.filter((id) => (id === join ? flow.from === fork : sources.has(id))).join();
  });
  return new Set(feeding.filter(Boolean)).size > 1;
}

/** A flow out of the last join is not an escape, since every branch has arrived by then. */
function isExit(topology: Topology, block: Set<string>, flow: Flow): boolean {
  return !!topology.joinOf(flow.from) && !topology.outgoing(flow.from).some(({ to }) => block.has(to));
}
