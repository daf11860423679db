import { routesOnDecision } from '../../flow/choice-analysis.js';
import type { Flow } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Node } from '../../model/node.js';
import type { Visit } from '../../model/state.js';
import { hasStandingRefusal, type Refusal, type Token } from '../../model/token.js';
import { canDecide } from '../can-write-or-decide.js';
import { isAssignedToStarter } from '../decisions/deciding-tasks.js';
import { aheadInPass, leadsTo, wouldAskUnchanged } from '../values/skipped-decisions.js';

// Looping back lifts a refusal because the step is to be asked again. If a choice then skips the step, and not because
// the request has changed, the refusal stands again.

/** The token that leaves a choice by the flows `taken`. */
export function reinstateSkipped(machine: Machine, visit: Visit, taken: Flow[], token: Token): Token {
  const { refusals = [] } = token;
  const skipped = hasStandingRefusal(token)
    ? []
    : refusals.filter((refusal) => isSkipped(machine, visit, taken, refusal));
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

function isSkipped(machine: Machine, visit: Visit, taken: Flow[], { id, node, looped }: Refusal): boolean {
  const choice = machine.nodeOf(visit);
  if (!looped || routesOnDecision(machine.topology, choice) || leadsTo(machine, choice, taken, node))
    return false;
  if (!leadsTo(machine, choice, machine.topology.outgoing(choice.id), node)) return false;
  const wasAskedAgain = machine.visitsAfter(id).some((later) => later.node === node);
  return (
    !wasAskedAgain &&
    !asksAnother(machine, choice, taken, node) &&
    !wouldAskUnchanged(machine, visit, { node, at: id })
  );
}

/** Whether the flows taken reach what follows the refused step only through the decision of someone in its place. */
function asksAnother(machine: Machine, choice: Node, taken: Flow[], refused: string): boolean {
  const { topology, context } = machine;
  const afterRefused = aheadInPass(machine, choice, [refused]);
  const isSubstitute = (id: string): boolean => {
    const node = topology.node(id);
    const isStarters = isAssignedToStarter(topology, node) || node.task?.allowSelf;
    return !afterRefused.has(id) && !isStarters && !node.optional && canDecide(context, topology, node);
  };
  const targets = taken.map(({ to }) => to);
  const reached = [...aheadInPass(machine, choice, targets, isSubstitute)];
  return reached.some(isSubstitute) && !reached.some((id) => afterRefused.has(id));
}
