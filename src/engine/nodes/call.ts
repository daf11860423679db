import { mapValues } from '../../base/values.js';
import { evaluate } from '../../expressions/expression.js';
import { spellingsOf } from '../../expressions/spellings.js';
import type { CallNode } from '../graph.js';
import type { Machine } from '../machine.js';
import type { Visit } from '../state.js';

export function openCall(machine: Machine, visit: Visit, node: CallNode): void {
  const scope = machine.scopeAt(visit);
  const input = mapValues(node.with, (expression) => evaluate(expression, scope));
  // Each item of a loop has a visit of its own, so the key survives a retry and changes after going back.
  const key = `${machine.state.run.runId}.${visit.id}.${visit.pass}`;
  const { operation, retry } = node;
  visit.ticket = machine.nextNumber();
  visit.calling = true;
  visit.reached = `called ${operation}`;
  const spellings = spellingsOf(node.with);
  machine.effects.push({
    type: 'call',
    ticket: visit.ticket,
    operation,
    input,
    retry,
    key,
    ...(spellings && { spellings }),
  });
}
