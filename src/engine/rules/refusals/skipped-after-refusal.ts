import { namesBehind } from '../../flow/choice-analysis.js';
import { lastUpdate, nameOf } from '../../flow/variables.js';
import { dominatorsOf } from '../../model/dominators.js';
import type { Flow } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Node } from '../../model/node.js';
import type { Refusal, Token } from '../../model/token.js';
import { closure } from '../../model/topology.js';
import { canDecide } from '../can-write-or-decide.js';

// Looping back lifts a refusal because the step is to be asked again. A choice may then skip the step because the
// request has changed. If it skips the step because that has an answer already, as `if: review = null` does, the
// answer is still a refusal, and it stands again.

/** The token that leaves a choice by the flows `taken`. */
export function reinstateSkipped(machine: Machine, choice: Node, taken: Flow[], token: Token): Token {
  const { refusals = [] } = token;
  const skipped = refusals.filter(
    (refusal) => readsOldAnswer(machine, choice, refusal) && skips(machine, choice, taken, refusal.node),
  );
  if (skipped.length === 0) return token;
  // They get new ids, or a join would take the lifted copies on other branches for the latest word.
  const reinstated = skipped.map(
    ({ node, summary, verdicts }): Refusal => ({
      id: machine.nextNumber(),
      node,
      summary,
      verdicts,
      status: 'stands',
    }),
  );
  const others = refusals.filter((refusal) => !skipped.includes(refusal));
  return { presumed: 'refused', refusals: [...others, ...reinstated] };
}

/** Whether a choice reads a verdict or a result that the refused step gave before the loop lifted its refusal. */
function readsOldAnswer(machine: Machine, choice: Node, { node, verdicts = {}, loopedAt }: Refusal): boolean {
  if (loopedAt === undefined) return false;
  const { topology } = machine;
  const results = topology.enclosing(node).flatMap((id) => topology.node(id).yields ?? []);
  const given = Object.keys(verdicts).filter((name) => lastUpdate(machine, name)?.node === node);
  return [...results, ...given].some(
    (name) =>
      namesBehind(topology, choice.id).has(nameOf(machine, name)) &&
      (lastUpdate(machine, name)?.visit ?? Infinity) <= loopedAt,
  );
}

/** Whether the flows taken avoid a step that another flow leads to, and do not ask someone else in its place. */
function skips({ topology, context }: Machine, choice: Node, taken: Flow[], step: string): boolean {
  const earlier = dominatorsOf(topology, choice.id);
  /** What can follow within this pass of the loop. */
  const ahead = (ids: string[]): Set<string> =>
    closure(ids, (id) => (earlier.has(id) ? [] : topology.following(id)));
  const targets = (flows: Flow[]): string[] => flows.map(({ to }) => to);
  const chosen = ahead(targets(taken));
  if (chosen.has(step) || !ahead(targets(topology.outgoing(choice.id))).has(step)) return false;
  const anyway = ahead([step]);
  return ![...chosen].some(
    (id) => !anyway.has(id) && !earlier.has(id) && canDecide(context, topology, topology.node(id)),
  );
}
