import { listen } from '../flow/catch-events.js';
import type { CatchNode, RaceNode } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';

export function openCatch(machine: Machine, visit: Visit, node: CatchNode): void {
  listen(machine, visit, node);
}

export function openRace(machine: Machine, visit: Visit, node: RaceNode): void {
  for (const flow of machine.topology.outgoing(node.id)) {
    const target = machine.topology.node(flow.to);
    if (target.kind === 'catch') listen(machine, visit, target);
  }
}
