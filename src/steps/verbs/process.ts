import type { Mapping } from '../../engine/model/graph.js';
import type { NodeDefinition } from '../../engine/nodes/index.js';
import { literal } from '../../expressions/expression.js';
import type { Compiled, Compiling, Verb } from './verb.js';
import { DECISION_KEYS, readMapping, WRITE_KEYS } from './verb.js';
export const processVerb: Verb<string> = { keys: [...DECISION_KEYS, ...WRITE_KEYS, 'with'], compile };

function compile(code: string, compiling: Compiling): Compiled {
  const { step, place, resolver } = compiling;
  const input = readMapping(step.with, place.at('with'), compiling);
  resolver.process(code, input, place);
  return {
    node: childRun(compiling, code, input),
    returns: ['processInstanceId', 'runId', 'status', 'variables'],
  };
}

/** With `projectId`, `processCode` is the id of an entrypoint. */
export function childRun(
  { base, step }: Compiling,
  processCode: string,
  variables: Mapping,
  projectId?: string,
): NodeDefinition {
  const passing = { variables, passAll: false, takeAll: false };
  return {
    ...base,
    kind: 'child',
    processCode: literal(processCode),
    projectId,
    ...passing,
    retry: step.retry,
  };
}
