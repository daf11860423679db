import { isValues } from '../../base/values.js';
import { asText, evaluate } from '../../expressions/expression.js';
import { assertSize } from '../flow/results.js';
import type { FailNode, ReturnNode } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import { endRefused, endRun, finalRefusal, outputOf } from '../rules/refusals/run-outcome.js';

export function openFail(machine: Machine, visit: Visit, node: FailNode): void {
  const scope = machine.scopeAt(visit);
  const errCode = errCodeOf(evaluate(node.errCode, scope)) ?? 1;
  machine.fail(visit, { code: 'fail', message: asText(evaluate(node.message, scope)), errCode });
}

/** An output with an `errCode` other than 0 is a failure, as if a `fail` had given it. */
export function openReturn(machine: Machine, visit: Visit, node: ReturnNode): void {
  // The output may read steps that the refusal has kept from running.
  if (finalRefusal(machine, visit.token) && !errCodeOf(outputOf(machine, visit.token)?.errCode)) {
    endRefused(machine, visit.token);
    return;
  }
  const value = evaluate(node.value, machine.scopeAt(visit));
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

function errCodeOf(value: unknown): number | string | undefined {
  if (!value || value === '0') return undefined;
  return typeof value === 'number' ? value : asText(value).slice(0, 100);
}
