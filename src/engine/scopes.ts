import type { Machine } from './machine.js';
import { onLeaving } from './rules/refusals.js';
import type { Arrival, Visit } from './state.js';
import type { Token } from './token.js';
import { cancelInside } from './waits.js';

/** Leaves a sub-process or a loop by a visit of its own, so that going back into it is undoing that visit. */
export function exitScope(machine: Machine, scope: Visit, arrivals: Arrival[], arriving: Token): Visit {
  const token = onLeaving(machine, scope, arriving);
  const causes = arrivals.length > 0 ? arrivals.map((arrival) => arrival.from) : [scope.id];
  const { node, index, locals } = scope;
  const exit = machine.addVisit({ node, scope: scope.scope, causes, token, index, locals, exits: scope.id });
  cancelInside(machine, scope.id, exit);
  machine.close(scope, 'done', exit);
  machine.finish(exit);
  return exit;
}
