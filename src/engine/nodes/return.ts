import { isValues } from '../../base/values.js';
import { asText, type Expression, evaluate } from '../../expressions/expression.js';
import { errCodeOf } from '../flow/failures.js';
import { assertSize } from '../flow/variables.js';
import type { NodeBase } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import { baseOf, type Node } from '../model/node.js';
import type { Visit } from '../model/state.js';
import { endRefused, endRun, finalRefusal, outputOf } from '../rules/refusals/run-outcome.js';

/** The end of an entrypoint, which computes its output. */
export interface ReturnDefinition extends NodeBase {
  kind: 'return';
  value: Expression;
}

export function returnNode(definition: ReturnDefinition): Node {
  return {
    ...baseOf(definition),
    runOutput: definition.value,
    open: (machine, visit) => open(machine, visit, definition),
    describe: () => ({ kind: 'return', symbol: ['EndEvent'] }),
  };
}

/** An output with an `errCode` other than 0 is a failure, as if a `fail` step had given it. */
function open(machine: Machine, visit: Visit, definition: ReturnDefinition): void {
  // After a refusal the output may read steps that never ran, and an error in it must not hide the refusal.
  if (finalRefusal(machine, visit.token) && !errCodeOf(outputOf(machine, visit.token)?.errCode)) {
    endRefused(machine, visit.token);
    return;
  }
  const value = evaluate(definition.value, machine.scopeAt(visit));
  const output = isValues(value) ? value : {};
  const errCode = errCodeOf(output.errCode);
  assertSize(machine, output);
  machine.close(visit, 'done');
  if (errCode === undefined) {
    endRun(machine, { status: 'success', output }, visit.token);
    return;
  }
  const message = asText(
    output.errMsg ?? output.message ?? `The workflow ended with the errCode ${errCode}.`,
  );
  endRun(
    machine,
    { status: 'failed', errorCode: String(errCode), failure: { code: 'fail', message, errCode } },
    visit.token,
  );
}
