import type { Place } from '../base/problems.js';
import { own } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import type { Mapping } from '../engine/graph.js';
import { type Expression, evaluateLeniently } from '../expressions/expression.js';
import { coerceValues } from '../schema/coerce.js';
import { violations } from '../schema/validate.js';
import type { Operation } from './spec.js';

export function operationAt(
  name: string,
  operations: Map<string, Operation>,
  place: Place,
): Operation | undefined {
  const operation = operations.get(name);
  if (!operation)
    place.error(`There is no operation ${quote(name)}.${suggest(name, [...operations.keys()])}`);
  if (operation?.streamed)
    place.error(`${name} takes raw bytes, which only HTTP can carry. Use createUpload.`);
  return operation;
}

/** Checks a `with` against its operation: the names, the fixed values, and that nothing required is missing. */
export function checkInput(
  operation: Pick<Operation, 'name' | 'input'>,
  input: Mapping,
  place: Place,
  alsoGiven: string[] = [],
): void {
  const { properties, required } = operation.input;
  for (const [name, expression] of Object.entries(input)) {
    const schema = own(properties, name);
    if (!schema) {
      const hint = suggest(name, Object.keys(properties));
      place.at(name).error(`${operation.name} has no input ${quote(name)}.${hint}`);
    } else if (isFixed(expression)) {
      const value = evaluateLeniently(expression, { names: {}, now: 0 });
      const one = { properties: { [name]: schema } };
      const [fault] = violations(one, coerceValues(one, { [name]: value }));
      if (fault) place.at(...fault.path).error(`${fault.path.join('.')} ${fault.message}`);
    }
  }
  for (const name of required.filter((key) => !own(input, key) && !alsoGiven.includes(key))) {
    place.error(`${operation.name} needs ${name}. Add it under with.`);
  }
}

function isFixed(expression: Expression): boolean {
  if (expression.kind === 'list') return expression.items.every(isFixed);
  if (expression.kind === 'map') return Object.values(expression.entries).every(isFixed);
  return expression.kind === 'literal';
}

/** Nothing that runs by itself may decide a task, or do what only an administrator may. */
export function checkUnattended(operation: Operation, place: Place): void {
  if (operation.attended) {
    place.error(`${operation.name} is for people and administrators. No step or hook may call it.`);
  }
}
