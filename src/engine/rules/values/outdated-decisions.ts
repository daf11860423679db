import { namesBehind, routesOnDecision } from '../../flow/choice-analysis.js';
import { lastUpdate, nameOf } from '../../flow/variables.js';
import { agreedAt } from '../../history/lineage.js';
import type { Flow } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Node } from '../../model/node.js';
import type { Visit } from '../../model/state.js';
import { leadsTo, wouldAskUnchanged } from './skipped-decisions.js';

// When the starter changes a value in a loop, everyone who had agreed to it is asked again. A condition may skip them
// because of the new value, but for no other reason, such as their earlier answer in `if: review = null`.

/** Call when the starter changes a variable. `since` is the run's `sequence` when it first had a value. */
export function noteOutdated({ state }: Machine, visit: Visit, since: number): void {
  for (const [node, at] of Object.entries(state.agreed ?? {}))
    if (at > since)
      state.outdated = { ...state.outdated, [node]: { changedAt: visit.node, visit: visit.id } };
}

/**
 * Corrects the flows that a choice has `taken`, if they would skip an outdated decision because of a result from
 * the earlier pass, or for any other reason than the change.
 * A decision that has opened since the change is no longer outdated, unless going back undid that.
 */
export function withoutSkipping(machine: Machine, choosing: Visit, taken: Flow[]): Flow[] {
  const { topology, state } = machine;
  const choice = machine.nodeOf(choosing);
  const flows = topology.outgoing(choice.id).filter(({ decision }) => decision !== 'refused');
  let result = taken;
  for (const [decision, { changedAt, visit }] of Object.entries(state.outdated ?? {})) {
    const leadsThere = ({ to }: Flow): boolean =>
      topology
        .enclosing(decision)
        .some((step) => topology.downstream([to], changedAt).has(step) && step !== changedAt);
    const isBefore = topology.downstream([changedAt], decision).has(choice.id) && choice.id !== decision;
    const toDecision = isBefore && !result.some(leadsThere) && flows.find(leadsThere);
    if (!toDecision || machine.visitsAfter(visit).some(({ node }) => node === decision)) continue;
    if (
      !readsEarlierPass(machine, choice, decision, { changedAt, visit }) &&
      !skipsUnchanged(machine, choosing, toDecision, decision)
    )
      continue;
    result = topology.splitOf(choice) === 'exclusive' ? [toDecision] : [...result, toDecision];
  }
  return result;
}

/** Whether a choice reads a result that `decision`, or a step after it, gave before the starter's change. */
function readsEarlierPass(
  machine: Machine,
  choice: Node,
  decision: string,
  { changedAt, visit }: { changedAt: string; visit: number },
): boolean {
  const { topology, state, variables } = machine;
  const after = topology.downstream(topology.enclosing(decision), changedAt);
  const read = namesBehind(topology, choice.id);
  return Object.keys(variables).some((name) => {
    const last = read.has(nameOf(machine, name)) ? lastUpdate(machine, name) : undefined;
    if (!last?.node || last.visit >= visit || last.node === changedAt || !after.has(last.node)) return false;
    // A person's correction of a value that was there to be agreed is a change of the request, and not a result.
    if (last.userId && !last.verdict && last.since < (state.agreed?.[decision] ?? 0)) return false;
    // A value that sent the run back was moved to an earlier visit, and the answer that set it was undone. So go by
    // the visit's step.
    return after.has(state.visits.find(({ id }) => id === last.visit)?.node ?? last.node);
  });
}

/** Whether a choice passes by an agreement of an earlier pass, and would do so even if the request had not changed. */
function skipsUnchanged(machine: Machine, choosing: Visit, toDecision: Flow, node: string): boolean {
  const choice = machine.nodeOf(choosing);
  if (routesOnDecision(machine.topology, choice) || !leadsTo(machine, choice, [toDecision], node))
    return false;
  const agreed = machine.history().findLast((visit) => visit.node === node && agreedAt(visit) > 0);
  return !!agreed && !wouldAskUnchanged(machine, choosing, { node, at: agreedAt(agreed) });
}
