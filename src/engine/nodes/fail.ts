import { asText, type Expression, evaluate } from '../../expressions/expression.js';
import { errCodeOf } from '../flow/failures.js';
import type { NodeBase } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import { baseOf, type Node } from '../model/node.js';
import type { Visit } from '../model/state.js';

/** Fails with the author's own code and message. */
export interface FailDefinition extends NodeBase {
  kind: 'fail';
  errCode: Expression;
  message: Expression;
}

export function failNode(definition: FailDefinition): Node {
  return {
    ...baseOf(definition),
    alwaysFails: true,
    open: (machine, visit) => open(machine, visit, definition),
    describe: () => ({ kind: 'fail', symbol: ['EndEvent', 'ErrorEventDefinition'] }),
  };
}

function open(machine: Machine, visit: Visit, definition: FailDefinition): void {
  const scope = machine.scopeAt(visit);
  const errCode = errCodeOf(evaluate(definition.errCode, scope)) ?? 1;
  machine.fail(visit, { code: 'fail', message: asText(evaluate(definition.message, scope)), errCode });
}
