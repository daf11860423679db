import type { Machine } from '../model/machine.js';
import type { Arrival, Visit } from '../model/state.js';
import type { Token } from '../model/token.js';
import { onLeavingScope } from '../rules/refusals/refusals.js';
import { cancelInside } from './catch-events.js';

/** Leaves a sub-process or a loop by a visit of its own, so that going back into it is undoing that visit. */
export function exitScope(machine: Machine, scope: Visit, arrivals: Arrival[], arriving: Token): Visit {
  const token = onLeavingScope(machine, scope, arriving);
  const causes = arrivals.length > 0 ? arrivals.map((arrival) => arrival.from) : [scope.id];
  const { node, index, locals } = scope;
  const exit = machine.addVisit({ node, scope: scope.scope, causes, token, index, locals, exits: scope.id });
  cancelInside(machine, scope.id, exit);
  machine.close(scope, 'done', exit);
  machine.finish(exit);
  return exit;
}
