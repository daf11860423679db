import { own } from '../../base/values.js';
import { storeResult } from '../flow/results.js';
import type { ScopeNode } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';

/** A sub-process that is reopened still holds its steps, and starts none. */
export function openScope(machine: Machine, visit: Visit, node: ScopeNode): void {
  if (visit.pass > 0) return;
  // A step that this pass jumps over must not show what it yielded for the item before.
  for (const id of Object.values(node.branches ?? {}).flat()) {
    const { yields } = machine.topology.node(id);
    if (yields && own(machine.variables, yields) !== undefined) storeResult(machine, visit, yields, null);
  }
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
