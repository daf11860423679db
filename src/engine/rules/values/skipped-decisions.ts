import { isDeepStrictEqual } from 'node:util';
import { groupBy, own, type Values } from '../../../base/values.js';
import { evaluate, holds, readsOf } from '../../../expressions/expression.js';
import { candidatesOf, possibleFlows } from '../../flow/choice-analysis.js';
import { nameOf, withVariables } from '../../flow/variables.js';
import { findAncestor } from '../../history/lineage.js';
import { dominatorsOf } from '../../model/dominators.js';
import type { Flow } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Node } from '../../model/node.js';
import type { VariableUpdate, Visit } from '../../model/state.js';
import { closure } from '../../model/topology.js';

// In a later pass of a loop, a choice may skip a decision that was made before only because the request has changed.
// The test is whether the choice would lead to the decision if the request were as it was. A choice that would skip it
// all the same does so for another reason, such as the earlier answer, a count of the rounds or the date. A choice that
// routes on the decision just before it is exempt: that decision was made anew, which is reason enough to go another way.

/** A decision of an earlier pass, with the run's `sequence` when it was made. */
export interface EarlierDecision {
  node: string;
  at: number;
}

/** The nodes that can follow `ids` before the loop comes round to the choice again. */
export function aheadInPass(
  { topology }: Machine,
  choice: Node,
  ids: string[],
  stopsAt: (id: string) => boolean = () => false,
): Set<string> {
  const earlier = dominatorsOf(topology, choice.id);
  const next = (id: string): string[] => (earlier.has(id) || stopsAt(id) ? [] : topology.following(id));
  return new Set([...closure(ids, next)].filter((id) => !earlier.has(id)));
}

export function leadsTo(machine: Machine, choice: Node, flows: Flow[], node: string): boolean {
  return aheadInPass(
    machine,
    choice,
    flows.map(({ to }) => to),
  ).has(node);
}

/** Whether the choice at `visit` would lead to the decision, had the request not changed since. */
export function wouldAskUnchanged(machine: Machine, visit: Visit, decision: EarlierDecision): boolean {
  const { topology } = machine;
  const choice = machine.nodeOf(visit);
  const decided = machine.history().findLast(({ id, node }) => node === decision.node && id < decision.at);
  const passed = decided && findAncestor(machine, decided, ({ node }) => node === choice.id);
  // In a repeated step, the question is about the item that was decided on, which need not be the present one.
  const at = { ...(passed ?? visit), token: visit.token };
  // A choice that the run went back to keeps its id, so the visit that it led to tells when it last chose.
  const since =
    (passed && machine.history().find(({ causes }) => causes.includes(passed.id))?.id) ?? decision.at;
  const variables = variablesUnchanged(machine, at, decision, since);
  const flows = possibleFlows(topology, choice, candidatesOf(topology, choice, 'agreed'), (condition) => {
    const truth = withVariables(machine, variables, () => holds(condition, machine.scopeAt(at)));
    // A condition that fails without the change depends on it.
    return truth === undefined ? [true, false] : [truth];
  });
  return leadsTo(machine, choice, flows, decision.node);
}

/** Today's variables, with what people and outside systems have changed after `since` put back, and what follows from it recomputed. */
function variablesUnchanged(
  machine: Machine,
  visit: Visit,
  decision: EarlierDecision,
  since: number,
): Values {
  const { topology, state } = machine;
  const setAt = (update: VariableUpdate): number => update.changedAt ?? update.since;
  const ownResults = topology.enclosing(decision.node).map((id) => topology.node(id).yields);
  const variables = { ...machine.variables };
  const computed: VariableUpdate[] = [];
  for (const [name, updates] of groupBy(state.updates, (update) => update.name)) {
    const [last, earlier] = [updates.at(-1), updates.findLast((update) => setAt(update) < since)];
    const writer = last?.node === undefined ? undefined : topology.node(last.node);
    const isOwnAnswer = ownResults.includes(name) || (last?.verdict && last.node === decision.node);
    if (!last || isOwnAnswer || (earlier && isDeepStrictEqual(earlier.value, last.value))) continue;
    if (writer?.computes) computed.push(last);
    else if (earlier) variables[name] = earlier.value;
    // A form that is new in this pass stays answered, but with nothing in it. That it was answered changes no request.
    else if (writer?.task && writer.yields === name) variables[name] = {};
    else if (last.userId || !writer) delete variables[name];
  }
  for (const { name, node = '' } of computed.sort((a, b) => a.visit - b.visit)) {
    const expression = own(topology.node(node).computes, name);
    // A value that is computed from itself counts the passes.
    if (!expression || readsOf(expression).names.includes(nameOf(machine, name))) continue;
    variables[name] = withVariables(machine, variables, () => evaluate(expression, machine.scopeAt(visit)));
  }
  return variables;
}
