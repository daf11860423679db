import { overLimit } from '../../base/errors.js';
import { mapValues, own, type Values } from '../../base/values.js';
import { evaluate } from '../../expressions/expression.js';
import type { Node, ScopeNode, TaskNode } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import type { Token } from '../model/token.js';
import { setVariables } from './variables.js';

/** What a YAML step yields when it is done. `names` is what finished it. */
export function resultOf(machine: Machine, visit: Visit, node: Node, token: Token, names: Values): unknown {
  if (node.kind === 'set')
    return evaluate(node.value ?? { kind: 'map', entries: {} }, machine.scopeAt(visit));
  if (node.kind === 'task') return answerOf(visit, node, token);
  if (node.kind === 'scope') return byBranch(machine, visit, node);
  return names.result === undefined ? {} : names.result;
}

function answerOf({ signing }: Visit, { taskKind, form }: TaskNode, { unrouted }: Token): Values {
  const decision = unrouted ? 'refused' : 'agreed';
  const votes = (signing?.signers ?? []).flatMap(({ vote }) =>
    vote && vote.decision === decision ? [vote] : [],
  );
  const values: Values = Object.assign({}, ...votes.map((vote) => vote.values));
  if (taskKind === 'ask') return mapValues(form, (_, name) => own(values, name) ?? null);
  const by = votes.map((vote) => vote.userId);
  return {
    approved: decision === 'agreed',
    by: signing?.countersign ? by : by[0],
    comment: values.comment ?? null,
  };
}

/** Each branch yields what the last of its steps to run yielded. */
function byBranch(machine: Machine, exit: Visit, { branches = {} }: ScopeNode): Values {
  const inside = machine.visitsAfter(exit.exits ?? exit.id);
  return mapValues(branches, (steps) => {
    const last = inside.findLast(({ scope, node }) => scope === exit.exits && steps.includes(node));
    return own(machine.variables, (last && machine.nodeOf(last).yields) ?? '') ?? null;
  });
}

/** Keeps a step's result. The one from its last pass is dropped, unless a human step since could be gone back to. */
export function storeResult(machine: Machine, visit: Visit, name: string, value: unknown): void {
  assertSize(machine, value);
  const { updates: writes, visits } = machine.state;
  const index =
    own(machine.variables, name) === undefined ? -1 : writes.findLastIndex((w) => w.name === name);
  const [last, count] = [writes[index], writes.length];
  setVariables(machine, { [name]: value }, visit);
  if (!last || writes.length === count) return;
  const asked = visits.findLast(({ id, signing }) => signing || id < last.visit);
  if (!asked || asked.id < last.visit) writes.splice(index, 1);
}

/** Stops a value that grows in a loop as soon as it is too large, not when the command is over. */
export function assertSize(machine: Machine, value: unknown, besides = 0): number {
  const { variablesBytes } = machine.context.limits;
  const bytes = besides + Buffer.byteLength(JSON.stringify(value));
  if (bytes > variablesBytes)
    throw overLimit('variablesBytes', variablesBytes, "The size of the run's variables");
  return bytes;
}
