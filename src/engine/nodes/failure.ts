import type { Machine } from '../machine.js';
import type { Failure, Visit } from '../state.js';
import { catchError } from '../waits.js';

/** Outside work has failed for good. An error boundary takes it, or else it is an incident. */
export function failVisit(machine: Machine, visit: Visit, { code, message, errCode }: Failure): void {
  delete visit.ticket;
  if (machine.topology.graph.steps) machine.fail(visit, { code, message, errCode });
  else if (!catchError(machine, visit, code, visit.token)) machine.raise(visit, code, message);
}
