import type { Node } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Failure, Visit } from '../model/state.js';
import { endRun } from '../rules/refusals/run-outcome.js';
import { canWrite } from '../rules/step-effects.js';
import { catchError } from './catch-events.js';
import { storeResult } from './results.js';

/**
 * Deals with a YAML step that has failed. Its `catch`, or that of a step around it, takes the error. Uncaught,
 * it ends an entrypoint's run unless it is owed, and stays an incident in a process, unless the author wrote it as a `fail`.
 */
export function settleFailure(machine: Machine, visit: Visit): void {
  const { code = '', message = '', errCode } = visit.incident ?? {};
  delete visit.failing;
  const catcher = catchError(machine, visit, code, visit.token);
  const name = catcher && machine.nodeOf(catcher).catchesInto;
  if (name) storeResult(machine, catcher, name, { error: { code, message, errCode } });
  const endsRun =
    errCode !== undefined || (machine.topology.graph.steps?.entrypoint && !isOwed(machine, visit));
  if (catcher || !endsRun) return;
  const failure = { code, message, errCode };
  endRun(machine, { status: 'failed', node: visit.node, errorCode: String(errCode ?? code), failure });
}

/** A write that follows a decision. People expect it to be made, so its failure must be one that can be retried. */
export function isOwed(machine: Machine, visit: Visit): boolean {
  const { state, context, topology } = machine;
  const isDecided = !!state.agreed || !!state.agreedAbove || !!visit.token.refusals;
  const isWrite = (node: Node): boolean =>
    topology.around(node.id).includes(visit.node) && canWrite(context, node);
  return isDecided && !visit.onlyRead && topology.graph.nodes.some(isWrite);
}

/** Outside work has failed for good. An error boundary takes it, or else it is an incident. */
export function failVisit(machine: Machine, visit: Visit, { code, message, errCode }: Failure): void {
  delete visit.ticket;
  if (machine.topology.graph.steps) machine.fail(visit, { code, message, errCode });
  else if (!catchError(machine, visit, code, visit.token)) machine.raise(visit, code, message);
}
