import { overLimit } from '../../base/errors.js';
import { own, type Values } from '../../base/values.js';
import type { Machine } from '../model/machine.js';
import type { Node } from '../model/node.js';
import type { Visit } from '../model/state.js';
import type { Token } from '../model/token.js';
import { setVariables } from './variables.js';

/** The result of a step that is done. `names` has what its outside work returned. */
export function resultOf(machine: Machine, visit: Visit, node: Node, token: Token, names: Values): unknown {
  if (node.result) return node.result(machine, visit, token);
  return names.result === undefined ? {} : names.result;
}

/** Keeps a step's result. The one from its last pass is dropped, unless a human step since could be gone back to. */
export function storeResult(machine: Machine, visit: Visit, name: string, value: unknown): void {
  assertSize(machine, value);
  const { updates: writes, visits } = machine.state;
  const index =
    own(machine.variables, name) === undefined ? -1 : writes.findLastIndex((w) => w.name === name);
  const [last, count] = [writes[index], writes.length];
  setVariables(machine, { [name]: value }, visit);
  if (!last || writes.length === count) return;
  const asked = visits.findLast(({ id, signing }) => signing || id < last.visit);
  if (!asked || asked.id < last.visit) writes.splice(index, 1);
}

/** Stops a value that grows in a loop as soon as it is too large, not when the command is over. */
export function assertSize(machine: Machine, value: unknown, besides = 0): number {
  const { variablesBytes } = machine.context.limits;
  const bytes = besides + Buffer.byteLength(JSON.stringify(value));
  if (bytes > variablesBytes)
    throw overLimit('variablesBytes', variablesBytes, "The size of the run's variables");
  return bytes;
}
