import { isDeepStrictEqual } from 'node:util';
import type { Values } from '../../../base/values.js';
import { own, unique } from '../../../base/values.js';
import { namesBehind } from '../../flow/choice-analysis.js';
import { lastUpdate, nameOf } from '../../flow/variables.js';
import { agreedAt } from '../../history/lineage.js';
import type { OpenTask } from '../../model/events.js';
import type { Flow } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Visit } from '../../model/state.js';
import { hasEditableField } from '../decisions/verdicts.js';
import { tasksAt } from '../people/open-tasks.js';
import { showsVariable } from './agreed-values.js';
import { followsDecision, leadsTo, wouldAskUnchanged } from './skipped-decisions.js';

// Nobody's agreement covers text that they have not read, or a value that the starter changed after they agreed.

/**
 * Gives an open decision a new task id if its title, details or files have changed. A change to a field of its own
 * form does not count, since the approver can set that field.
 */
export function replaceOutdatedTasks(
  machine: Machine,
  before: Map<number, OpenTask>,
  valuesBefore: Values,
): void {
  const { variables } = machine;
  const stillOpen = [...machine.open].filter(
    ({ signing }) => signing?.decides && signing.signers.some(({ task = 0 }) => before.has(task)),
  );
  if (stillOpen.length === 0) return;
  const changed = unique([...Object.keys(valuesBefore), ...Object.keys(variables)]).filter(
    (name) => !isDeepStrictEqual(own(valuesBefore, name), own(variables, name)),
  );
  const textOf = ({ title, details, files }: OpenTask): unknown => [title, details, files];
  for (const visit of stillOpen) {
    const node = machine.nodeOf(visit);
    const matters = (name: string): boolean =>
      showsVariable(node, nameOf(machine, name)) && !hasEditableField(node, name);
    for (const task of changed.some(matters) ? tasksAt(machine, visit) : []) {
      const [earlier, signer] = [
        before.get(task.number),
        visit.signing?.signers.find((one) => one.task === task.number),
      ];
      if (signer && earlier && !isDeepStrictEqual(textOf(earlier), textOf(task)))
        signer.task = machine.nextNumber();
    }
  }
}

// When the starter changes a value in a loop, everyone who had agreed to it is asked again. A condition may skip them
// because of the new value, but not because they answered before, as `if: review = null` would.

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
  const { topology, state, variables } = machine;
  const choice = machine.nodeOf(choosing);
  const flows = topology.outgoing(choice.id).filter(({ decision }) => decision !== 'refused');
  let result = taken;
  for (const [decision, { changedAt, visit }] of Object.entries(state.outdated ?? {})) {
    const leadsThere = ({ to }: Flow): boolean =>
      topology
        .enclosing(decision)
        .some((step) => topology.downstream([to], changedAt).has(step) && step !== changedAt);
    const after = topology.downstream(topology.enclosing(decision), changedAt);
    const isFromEarlierPass = (name: string): boolean => {
      const last = namesBehind(topology, choice.id).has(nameOf(machine, name))
        ? lastUpdate(machine, name)
        : undefined;
      if (!last?.node || last.visit >= visit || last.node === changedAt || !after.has(last.node))
        return false;
      // A person's correction of a value that was there to be agreed is a change of the request, and not a result.
      if (last.userId && !last.verdict && last.since < (state.agreed?.[decision] ?? 0)) return false;
      // A value that sent the run back was moved to an earlier visit, and the answer that set it was undone. So go by
      // the visit's step.
      return after.has(state.visits.find(({ id }) => id === last.visit)?.node ?? last.node);
    };
    const isBefore = topology.downstream([changedAt], decision).has(choice.id) && choice.id !== decision;
    const toDecision = isBefore && !result.some(leadsThere) && flows.find(leadsThere);
    if (!toDecision || machine.visitsAfter(visit).some(({ node }) => node === decision)) continue;
    if (
      !Object.keys(variables).some(isFromEarlierPass) &&
      !skipsUnchanged(machine, choosing, toDecision, decision)
    )
      continue;
    result = topology.splitOf(choice) === 'exclusive' ? [toDecision] : [...result, toDecision];
  }
  return result;
}

/** Whether a choice passes by an agreement of an earlier pass, and would do so even if the request had not changed. */
function skipsUnchanged(machine: Machine, choosing: Visit, toDecision: Flow, node: string): boolean {
  const choice = machine.nodeOf(choosing);
  if (followsDecision(machine, choice) || !leadsTo(machine, choice, [toDecision], node)) return false;
  const agreed = machine.history().findLast((visit) => visit.node === node && agreedAt(visit) > 0);
  return !!agreed && !wouldAskUnchanged(machine, choosing, { node, at: agreedAt(agreed) });
}
