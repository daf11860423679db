import { type Expression, evaluate } from '../../expressions/expression.js';
import type { NodeBase } from '../model/graph.js';
import { baseOf, finishAtOnce, type Node } from '../model/node.js';

/** Sets the variables of its `output`, or has `value` as its result. */
export interface SetDefinition extends NodeBase {
  kind: 'set';
  value?: Expression;
}

export function setNode(definition: SetDefinition): Node {
  const { yields, value, output = {} } = definition;
  return {
    ...baseOf(definition),
    computes: yields && value ? { [yields]: value } : output,
    readsOnOpen: Object.values(output),
    // An author's `set` is always a map, so a literal can only be the null result of a step whose `if` is false.
    skips: value?.kind === 'literal',
    open: finishAtOnce,
    result: (machine, visit) => (value ? evaluate(value, machine.scopeAt(visit)) : {}),
    describe: () => ({ kind: 'set', symbol: ['ScriptTask'] }),
  };
}
