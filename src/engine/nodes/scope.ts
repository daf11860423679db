import type { ScopeNode } from '../graph.js';
import type { Machine } from '../machine.js';
import type { Visit } from '../state.js';

/** A sub-process that is reopened still holds its steps, and starts none. */
export function openScope(machine: Machine, visit: Visit, node: ScopeNode): void {
  if (visit.pass > 0) return;
  for (const entry of node.entries) {
    machine.moves.push({
      type: 'enter',
      node: entry,
      scope: visit.id,
      causes: [visit.id],
      token: visit.token,
    });
  }
}
