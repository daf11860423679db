import { agreedAt, ancestorsOf } from '../../history/lineage.js';
import { RESUBMIT } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Visit } from '../../model/state.js';
import { decisionOf } from '../../model/token.js';
import { closure } from '../../model/topology.js';

// The starter may change an agreed value when the request has come back to them, if all who agreed will be asked again.

/** Whether the run has come back to this task, and everyone else who agreed will be asked again. */
export function willAskAgain(machine: Machine, visit: Visit, userId: string): boolean {
  if (!visit.signing) return false;
  const visits = machine.history();
  const again = visits.some(
    (other) => other !== visit && other.node === visit.node && other.scope === visit.scope,
  );
  const returned =
    visit.node === RESUBMIT || visit.pass > 0 || again || decisionOf(visit.token) === 'refused';
  if (!returned) return false;

  const { topology } = machine;
  const earlier = ancestorsOf(machine, [visit]);
  const ahead = topology.downstream(machine.enclosing(visit).flatMap(({ node }) => topology.onward(node)));
  const around = machine.enclosing(visit);
  const isOtherItem = (item: Visit): boolean =>
    item.index !== undefined && !around.includes(item) && around.some(({ id }) => id === item.scope);
  const askedAgain = (other: Visit): boolean =>
    earlier.has(other) &&
    !machine.enclosing(other).some(isOtherItem) &&
    machine.enclosing(other).some(({ node }) => ahead.has(node)) &&
    !canBypass(machine, visit, other);
  const approvals = visits.filter((other) => agreedAt(other, userId) > 0);
  const inFlight = [...machine.open].some((other) => machine.nodeOf(other).child);
  return !inFlight && approvals.every((other) => askedAgain(other) || isOnCancelledBranch(machine, other));
}

/**
 * Whether the run could go from `visit` to the work that an approval allows, and end, without passing that approval
 * or a step before it. If only refusals reach `visit`, steps that the approval leads to only through `visit` are
 * not part of that work.
 */
function canBypass(machine: Machine, visit: Visit, approval: Visit): boolean {
  const { topology } = machine;
  const before = new Set([approval, ...ancestorsOf(machine, [approval])].map(({ node }) => node));
  if (before.has(visit.node)) return false;
  const reach = (from: string, stop?: string): string[] =>
    [
      ...closure(topology.onward(from), (id) =>
        before.has(id) || id === stop
          ? []
          : [...topology.onward(id), ...topology.boundaries(id).map((b) => b.id)],
      ),
    ].filter((id) => !before.has(id) && id !== stop);
  const isLast = (id: string): boolean => topology.onward(id).length === 0;
  const isWork = (id: string): boolean => !topology.passesThrough(id) && !topology.node(id).endsPath;
  const isSidetrack = machine
    .history()
    .every(({ node, token }) => node !== visit.node || decisionOf(token) === 'refused');
  const allowed = new Set(reach(approval.node, isSidetrack ? visit.node : undefined));
  return reach(visit.node).some((id) => allowed.has(id) && isWork(id) && [id, ...reach(id)].some(isLast));
}

/** An approval on a cancelled branch does not count. */
function isOnCancelledBranch(machine: Machine, visit: Visit): boolean {
  const { arrivals } = machine.state;
  const live = [...machine.open, ...arrivals.map((arrival) => machine.visit(arrival.from))];
  return !live.includes(visit) && !ancestorsOf(machine, live).has(visit);
}
