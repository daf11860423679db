import { asText } from '../../expressions/expression.js';
import type { FailedCall } from '../model/commands.js';
import type { Machine } from '../model/machine.js';
import type { Failure, Visit } from '../model/state.js';
import { hasStandingRefusal } from '../model/token.js';
import { closure } from '../model/topology.js';
import { endRun } from '../rules/refusals/run-outcome.js';
import { canWrite } from '../rules/step-effects.js';
import { catchError } from './catch-events.js';
import { storeResult } from './variables.js';

/**
 * Deals with a YAML step that has failed. Its `catch`, or that of a step around it, takes the error. Uncaught,
 * it ends an entrypoint's run unless it is owed, and stays an incident in a process, unless the author wrote it as a `fail`.
 */
export function resolveFailure(machine: Machine, visit: Visit): void {
  const { code = '', message = '', errCode } = visit.incident ?? {};
  delete visit.failing;
  const catcher = catchError(machine, visit, code, visit.token);
  const name = catcher && machine.nodeOf(catcher).catchesInto;
  if (name) storeResult(machine, catcher, name, { error: { code, message, errCode } });
  const endsRun =
    errCode !== undefined || (machine.topology.graph.entrypoint && !isBeforeApprovedWrite(machine, visit));
  if (catcher || !endsRun) return;
  const failure = { code, message, errCode };
  endRun(machine, { status: 'failed', node: visit.node, errorCode: String(errCode ?? code), failure });
}

/** People expect a write that follows a decision to be made. So its failure, or that of a step before it, must be one that can be retried. */
export function isBeforeApprovedWrite(machine: Machine, visit: Visit): boolean {
  const { state, context, topology } = machine;
  const isDecided = !!state.agreed || !!state.agreedAbove || !!visit.token.refusals;
  if (!isDecided) return false;
  const own = topology.nodes.filter(
    ({ id }) => !visit.onlyRead && topology.enclosing(id).includes(visit.node),
  );
  const ahead = hasStandingRefusal(visit.token)
    ? []
    : [...closure(topology.onward(visit.node), (id) => topology.following(id))];
  return [...own, ...ahead.map((id) => topology.node(id))].some((node) => canWrite(context, node));
}

export function hasApprovedWriteAhead(machine: Machine): boolean {
  return [...machine.open].some((visit) => isBeforeApprovedWrite(machine, visit));
}

/** Outside work has failed for good. An error boundary takes it, or else it is an incident. */
export function failVisit(machine: Machine, visit: Visit, { code, message, errCode }: Failure): void {
  delete visit.ticket;
  if (machine.semantics.errorsFailStep) machine.fail(visit, { code, message, errCode });
  else if (!catchError(machine, visit, code, visit.token)) machine.raiseIncident(visit, code, message);
}

/** A step's call, or the start of its child run, has failed for good. */
export function failWork(machine: Machine, visit: Visit, failure: FailedCall): void {
  const { code } = failure;
  const message = `${machine.label(visit.node)} failed: ${failure.message}`;
  if (failure.uncatchable && !machine.semantics.errorsFailStep) machine.raiseIncident(visit, code, message);
  else failVisit(machine, visit, { code, message });
}

/** The `errCode` that an author's expression gave. Returns undefined for 0 and other values that mean success. */
export function errCodeOf(value: unknown): number | string | undefined {
  if (!value || value === '0') return undefined;
  return typeof value === 'number' ? value : asText(value).slice(0, 100);
}
