import { mapValues, type Values } from '../../base/values.js';
import { evaluate, spellingsOf } from '../../expressions/expression.js';
import type { CallEffect } from '../model/events.js';
import type { CallNode } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import { canWrite } from '../rules/step-effects.js';
import { markComingBack } from '../rules/writes/coming-back.js';
import { writeKeysOf } from '../rules/writes/record.js';

export function openCall(machine: Machine, visit: Visit, node: CallNode): void {
  const scope = { ...machine.scopeAt(visit), isForWrite: canWrite(machine.context, node) };
  const input = mapValues(node.with, (expression) => evaluate(expression, scope));
  markComingBack(machine, [visit]);
  awaitCall(machine, visit);
  visit.reached = `called ${node.operation}`;
  machine.effects.push(callEffect(machine, visit, node.operation, input, node.retry));
}

export function awaitCall(machine: Machine, visit: Visit): number {
  visit.calling = true;
  visit.ticket = machine.nextNumber();
  delete visit.write;
  delete visit.waitsForSlot;
  delete visit.onlyRead;
  return visit.ticket;
}

/** `key` is for a read. A write is given its key when it is recorded. */
export function callEffect(
  machine: Machine,
  visit: Visit,
  operation: string,
  input: Values,
  retry: number,
): CallEffect {
  const { id, pass, ticket = 0, conversation } = visit;
  const key = `${machine.state.run.runId}.${id}.${conversation ? `m${conversation.messages.length}` : pass}`;
  const node = machine.nodeOf(visit);
  const spellings = node.kind === 'call' ? spellingsOf(node.with) : undefined;
  return { type: 'call', ticket, operation, input, spellings, retry, key, ...writeKeysOf(node) };
}
