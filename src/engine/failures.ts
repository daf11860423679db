import type { Machine } from './machine.js';
import { keep } from './results.js';
import { endRun } from './rules/outcome.js';
import type { Visit } from './state.js';
import { catchError } from './waits.js';

/**
 * Deals with a YAML step that has failed. Its `catch`, or that of a step around it, takes the error. Uncaught,
 * it ends an entrypoint's run, and stays an incident in a process, unless the author wrote it as a `fail`.
 */
export function settleFailure(machine: Machine, visit: Visit): void {
  const { code = '', message = '', errCode } = visit.incident ?? {};
  delete visit.failing;
  const catcher = catchError(machine, visit, code, visit.token);
  const name = catcher && machine.nodeOf(catcher).catchesInto;
  if (name) keep(machine, catcher, name, { error: { code, message, errCode } });
  if (catcher || !(machine.topology.graph.steps?.entrypoint || errCode !== undefined)) return;
  const failure = { code, message, errCode };
  endRun(machine, { status: 'failed', node: visit.node, errorCode: String(errCode ?? code), failure });
}
