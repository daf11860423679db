import { failVisit } from '../flow/failures.js';
import type { Failed } from '../model/commands.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import { afterWrite } from '../rules/refusals/refusals.js';
import { canWrite } from '../rules/step-effects.js';
import { resumeAgent } from './agent.js';

/** Gives a step the result of its call. */
export function takeResult(machine: Machine, visit: Visit, result: unknown): void {
  const node = machine.nodeOf(visit);
  if (node.kind === 'agent') {
    resumeAgent(machine, visit, node, { result });
    return;
  }
  const token = canWrite(machine.context, node) ? afterWrite(machine, visit.token) : visit.token;
  machine.finish(visit, token, { result: result ?? null });
}

/** Tells a step that its call, or the start of its child run, has failed for good. */
export function takeFailure(machine: Machine, visit: Visit, failure: Failed): void {
  const node = machine.nodeOf(visit);
  const { code } = failure;
  const message = `${machine.label(node.id)} failed: ${failure.message}`;
  if (failure.wasRead) visit.onlyRead = true;
  // A connection that is gone is a fault of the config, and not of the request. So no route of the model is meant for it.
  if (failure.isUnconfigured) {
    delete visit.ticket;
    machine.raise(visit, code, message);
  } else if (node.kind === 'agent') resumeAgent(machine, visit, node, { failure });
  else if (failure.uncatchable && !machine.topology.graph.steps) machine.raise(visit, code, message);
  else failVisit(machine, visit, { code, message });
}
