import { ANY_TIME } from '../base/dates.js';
import type { Place } from '../base/problems.js';
import { own } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import { isListed } from '../engine/model/conversation.js';
import type { Mapping } from '../engine/model/graph.js';
import type { AgentDefinition } from '../engine/nodes/agent.js';
import { type Expression, evaluateLeniently } from '../expressions/expression.js';
import { coerceValues } from '../schema/coerce.js';
import { inputFor, type Operation, splitName } from '../schema/operation.js';
import { violations } from '../schema/validate.js';
import type { Operations } from './connections.js';
import { keepInputSpelling } from './yaml-spelling.js';

export function operationAt(
  name: string,
  operations: Map<string, Operation>,
  place: Place,
): Operation | undefined {
  const operation = operations.get(name);
  if (!operation)
    place.error(`There is no operation ${quote(name)}.${suggest(name, [...operations.keys()])}`);
  if (operation?.streamed)
    place.error(`${name} takes raw bytes or a file, which a step or tool cannot send.`);
  return operation;
}

/**
 * Checks a `with` against its operation: the names, the fixed values, and that nothing required is missing.
 * Fixed values become text where the operation asks for text.
 */
export function checkInput(
  operation: Pick<Operation, 'name' | 'input' | 'optionalBody' | 'isDiscovered'>,
  input: Mapping,
  place: Place,
  alsoGiven: string[] = [],
): void {
  keepInputSpelling(
    { kind: 'map', entries: input },
    operation.isDiscovered ? undefined : operation.input,
    place,
  );
  const { properties, required, additionalProperties } = inputFor(operation, Object.keys(input));
  for (const [name, expression] of Object.entries(input)) {
    const schema = own(properties, name);
    if (!schema && additionalProperties) continue;
    if (!schema) {
      const hint = suggest(name, Object.keys(properties));
      place.at(name).error(`${operation.name} has no input ${quote(name)}.${hint}`);
    } else if (isFixed(expression)) {
      const value = evaluateLeniently(expression, { names: {}, ...ANY_TIME });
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

/** A step, hook or agent must not decide a task, or do what only an administrator may. */
export function checkUnattended(operation: Operation, place: Place): void {
  if (operation.attended) {
    place.error(`${operation.name} is for people and administrators. No step or hook may call it.`);
  }
}

/** The keys of an operation's result, where they are known. */
export function returnsOf({ output }: Operation): string[] | undefined {
  return output.properties && Object.keys(output.properties);
}

export function checkAgent(
  { model, tools, confirm }: AgentDefinition,
  operations: Operations,
  place: Place,
): void {
  const models = operations.models();
  if (!models.includes(model))
    place
      .at('model')
      .error(`connections.yaml has no openai connection ${quote(model)}.${suggest(model, models)}`);
  for (const [key, names] of Object.entries({ tools, confirm })) {
    for (const [index, name] of names.entries()) {
      const at = place.at(key, index);
      if (!name.endsWith('*')) {
        const operation = operationAt(name, operations, at);
        if (operation) checkUnattended(operation, at);
      } else if (key === 'tools' || name !== '*') {
        const connection = operations.connections.get(splitName(name)[0]);
        const matches =
          operations.isDiscovered(splitName(name)[0]) ||
          [...(connection?.operations.keys() ?? [])].some((known) => isListed([name], known));
        if (!matches) at.error(`${quote(name)} matches no operation of a connection.`);
      }
    }
  }
}
