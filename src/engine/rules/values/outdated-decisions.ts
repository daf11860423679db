import { isDeepStrictEqual } from 'node:util';
import type { Values } from '../../../base/values.js';
import { own, unique } from '../../../base/values.js';
import { readsOf } from '../../../expressions/expression.js';
import { lastUpdate, nameOf } from '../../flow/variables.js';
import type { OpenTask } from '../../model/events.js';
import type { Flow } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Node } from '../../model/node.js';
import type { Visit } from '../../model/state.js';
import { hasEditableField } from '../decisions/verdicts.js';
import { tasksAt } from '../people/open-tasks.js';
import { showsVariable } from './agreed-values.js';

/**
 * An open decision whose text has changed is replaced under a new id, so that nobody agrees to what they have not read.
 * A field of its own form is exempt, since its holder can set that.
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

// When a loop lets the starter change a value, whoever had agreed to it is asked again. A choice may skip them
// because of the new value, and never because they have answered before.

/** Call when the starter changes, at a visit, a value that was first set at `since`. */
export function noteOutdated({ state }: Machine, visit: Visit, since: number): void {
  for (const [node, at] of Object.entries(state.agreed ?? {}))
    if (at > since)
      state.outdated = { ...state.outdated, [node]: { changedAt: visit.node, visit: visit.id } };
}

/** Call when a step opens, since its people now see the new value. */
export function noteAsked({ state }: Machine, node: string): void {
  delete state.outdated?.[node];
}

/** The flows that a choice takes, given those that its conditions chose. */
export function withoutSkipping(machine: Machine, choice: Node, taken: Flow[]): Flow[] {
  const { topology, state, variables } = machine;
  const flows = topology.outgoing(choice.id).filter(({ decision }) => decision !== 'refused');
  const read = state.outdated
    ? readsOf({ kind: 'list', items: flows.flatMap((flow) => flow.condition ?? []) }).names
    : [];
  let result = taken;
  for (const [decision, { changedAt, visit }] of Object.entries(state.outdated ?? {})) {
    const leadsThere = ({ to }: Flow): boolean =>
      topology
        .enclosing(decision)
        .some((step) => topology.downstream([to], changedAt).has(step) && step !== changedAt);
    const after = topology.downstream(topology.enclosing(decision), changedAt);
    const isFromEarlierPass = (name: string): boolean => {
      const last = read.includes(nameOf(machine, name)) ? lastUpdate(machine, name) : undefined;
      if (!last?.node || last.visit >= visit || last.node === changedAt || !after.has(last.node))
        return false;
      // A value that has sent the run back now belongs to an earlier step, and the answer that gave it is undone.
      return after.has(state.visits.find(({ id }) => id === last.visit)?.node ?? last.node);
    };
    const isBefore = topology.downstream([changedAt], decision).has(choice.id) && choice.id !== decision;
    if (!isBefore || result.some(leadsThere) || !Object.keys(variables).some(isFromEarlierPass)) continue;
    const toDecision = flows.find(leadsThere);
    if (toDecision)
      result = topology.splitOf(choice) === 'exclusive' ? [toDecision] : [...result, toDecision];
  }
  return result;
}
