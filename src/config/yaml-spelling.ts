import type { Place } from '../base/problems.js';
import { isValues, mapValues, type Values } from '../base/values.js';
import type { Expression } from '../expressions/expression.js';
import { fieldsSchema } from '../schema/fields.js';
import type { JsonSchema } from '../schema/json-schema.js';
import {
  keepSpelling,
  keepSpellings,
  lostSpelling,
  schemaAt,
  typesAskedBy,
  writtenAt,
} from '../schema/yaml-spelling.js';
import { warnOfSpelling } from '../steps/values.js';
import type { Expectation, TestEntry, TestedConfig } from './tests.js';
import { findWorkflows, workflowsOf } from './workflows.js';

/**
 * Turns numbers and booleans in a `with` back into the text that was typed, wherever the schema asks for text. Without
 * a `schema`, as for an undiscovered MCP tool, each literal keeps its spelling until the call is made.
 */
export function keepInputSpelling(
  expression: Expression,
  schema: JsonSchema | undefined,
  place: Place,
): void {
  if (expression.kind === 'list' || expression.kind === 'map') {
    const parts =
      expression.kind === 'list' ? expression.items.entries() : Object.entries(expression.entries);
    for (const [key, part] of parts) keepInputSpelling(part, schema && schemaAt(schema, key), place.at(key));
  }
  if (expression.kind !== 'literal') return;
  const spelling = lostSpelling(expression.value, place.written);
  if (!schema) Object.assign(expression, spelling && { spelling });
  else if (typesAskedBy(schema).length === 0) warnOfSpelling(expression.value, place);
  else expression.value = keepSpelling(schema, expression.value, place.written);
}

/** A number or boolean that a test expects. If the actual value is text, it is compared with the spelling instead. */
export class ExpectedScalar {
  constructor(
    readonly value: unknown,
    readonly spelling: string,
  ) {}

  toJSON(): unknown {
    return this.value;
  }
}

function expected(value: unknown, written: unknown): unknown {
  if (Array.isArray(value)) return value.map((item, index) => expected(item, writtenAt(written, index)));
  if (isValues(value)) return mapValues(value, (item, key) => expected(item, writtenAt(written, key)));
  const spelling = lostSpelling(value, written);
  return spelling === undefined ? value : new ExpectedScalar(value, spelling);
}

function expectedValues(values: Values, { written }: Place): Values {
  return mapValues(values, (value, key) => expected(value, writtenAt(written, key)));
}

function keepExpectedSpelling(expectation: Expectation | undefined, place: Place): void {
  for (const key of ['variables', 'output'] as const) {
    if (expectation?.[key]) expectation[key] = expectedValues(expectation[key], place.at(key));
  }
  for (const [index, write] of expectation?.writes?.entries() ?? [])
    write.input &&= expectedValues(write.input, place.at('writes', index, 'input'));
}

/** Makes a test's inputs and expectations text, as typed, wherever the workflow or an operation has text. */
export function keepTestSpelling(test: TestEntry, tested: TestedConfig, place: Place): void {
  const all = workflowsOf(tested);
  const [workflow] = findWorkflows(all, test);
  const parameters = workflow?.graph.parameters ?? {};
  test.input = keepSpellings(fieldsSchema(parameters), test.input, place.at('input').written);
  keepExpectedSpelling(test.expect, place.at('expect'));
  // The task may belong to a workflow that the tested one calls.
  const nodes = [workflow, ...all].flatMap((one) => one?.graph.nodes ?? []);
  for (const [index, action] of test.script.entries()) {
    const at = place.at('script', index);
    const task = nodes.find(({ id }) => id === (action.answer ?? action.agree ?? action.refuse));
    const fields = { ...parameters, ...(task?.kind === 'task' && task.form) };
    action.with &&= keepSpellings(fieldsSchema(fields), action.with, at.at('with').written);
    keepExpectedSpelling(action.expect, at.at('expect'));
  }
  for (const [index, standIn] of test.calls.entries()) {
    const at = place.at('calls', index);
    const { input = {}, output = {} } = tested.operations.get(standIn.call ?? standIn.tool ?? '') ?? {};
    standIn.with &&= expectedValues(standIn.with, at.at('with'));
    standIn.arguments &&= keepSpellings(input, standIn.arguments, at.at('arguments').written);
    if (standIn.call) standIn.result &&= keepSpelling(output, standIn.result, at.at('result').written);
  }
}
