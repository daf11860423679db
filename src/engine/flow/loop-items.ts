import { overLimit, SignoffError } from '../../base/errors.js';
import type { Values } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import { evaluate, textOf } from '../../expressions/expression.js';
import type { Items } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';

// The items and counters that loops and countersigns have in common.

/** The names that a completion condition can read. */
export const COUNTERS = [
  'nrOfInstances',
  'nrOfCompletedInstances',
  'nrOfActiveInstances',
  'numberOfInstances',
  'numberOfCompletedInstances',
  'numberOfActiveInstances',
];

export function counters(total: number, completed: number): Values {
  const counts = [total, completed, total - completed];
  return Object.fromEntries(COUNTERS.map((name, index) => [name, counts[index % 3]]));
}

export function assertFewEnough(machine: Machine, visit: Visit, count: number): void {
  const { itemsPerStep } = machine.context.limits;
  if (count > itemsPerStep) {
    throw overLimit(
      'itemsPerStep',
      itemsPerStep,
      `The number of items at ${machine.label(visit.node)}, ${count},`,
    );
  }
}

export function evaluateItems(machine: Machine, visit: Visit, { source, counted }: Items): unknown[] {
  const value = evaluate(source, machine.scopeAt(visit)) ?? (machine.semantics.nullIsEmptyList ? [] : null);
  const length = Array.isArray(value) ? value.length : undefined;
  const count = counted ? (/^\d+$/.test(String(value)) ? Number(value) : undefined) : length;
  if (count === undefined) {
    const repeats = `${machine.label(visit.node)} repeats over ${quote(textOf(source))}`;
    throw new SignoffError(
      'invalid_arguments',
      `${repeats}, which must be ${counted ? 'a whole number' : 'a list'}, not ${quote(value)}.`,
    );
  }
  assertFewEnough(machine, visit, count);
  return Array.isArray(value) ? value : Array.from({ length: count }, (_, index) => index);
}

export function itemLocals({ as }: Items, item: unknown, index: number, total: number): Values {
  return { loopCounter: index, nrOfInstances: total, ...(as && { [as]: item }) };
}
