import { textOf } from '../../expressions/expression.js';
import { listen } from '../flow/catch-events.js';
import type { NodeBase } from '../model/graph.js';
import { type Boundary, baseOf, type Node, type Trigger } from '../model/node.js';

/** Waits for a timer, a message or an error: as a step of its own, or on the boundary of another. */
export interface CatchDefinition extends NodeBase {
  kind: 'catch';
  trigger: Trigger;
  boundary?: Boundary;
}

export function catchNode(definition: CatchDefinition): Node {
  const { trigger, boundary } = definition;
  return {
    ...baseOf(definition),
    trigger,
    boundary,
    waits: true,
    open: (machine, visit) => listen(machine, visit, machine.nodeOf(visit)),
    describe: () => ({
      kind: trigger.type,
      detail: detailOf(trigger),
      attachedTo: boundary?.host,
      symbol: ['IntermediateCatchEvent', 'TimerEventDefinition'],
    }),
  };
}

function detailOf(trigger: Trigger): string | undefined {
  if (trigger.type === 'timer') return textOf(trigger.schedule);
  return trigger.type === 'message' ? trigger.name : trigger.code;
}
