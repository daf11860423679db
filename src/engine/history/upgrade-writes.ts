import { own } from '../../base/values.js';
import type { Machine } from '../model/machine.js';
import type { Node } from '../model/node.js';
import type { Visit } from '../model/state.js';
import { canWrite } from '../rules/can-write-or-decide.js';
import { markComingBack } from '../rules/writes/coming-back.js';
import { addressOf, keyAt } from '../rules/writes/idempotency-keys.js';
import { raiseUnknown } from '../rules/writes/incidents.js';
import type { WriteRecord } from '../rules/writes/record.js';
import { noteWriter } from '../rules/writes/sending.js';

// Format 1 kept no write records, so they are rebuilt from the history. Their input is unknown, so coming back to one
// is `already_done`.

/** How format 1 worded the failures after which a call may have acted. */
const IN_DOUBT = /may or may not|answered 5(?!03)|timed out|is not JSON|size of the answer/;

/**
 * `returnedFrom` has the steps from which the run was sent back. The visits that this removed are no longer in the
 * state.
 */
export function recordEarlierWrites(machine: Machine, returnedFrom: string[]): void {
  const { state, topology, context } = machine;
  const recorder = new Recorder(machine);
  for (const visit of state.visits.filter(({ reached }) => reached)) {
    const node = machine.nodeOf(visit);
    if (node.child) noteWriter(machine, visit);
    if (visit.status === 'open' && visit.calling && !visit.incident) visit.mayHaveSent = true;
    if (node.call && canWrite(context, node)) recorder.ofCall(visit, node.call.operation);
  }
  const lastRefused = state.visits.findLast(({ token }) =>
    token.refusals?.some(({ status }) => status !== 'settled'),
  );
  const latest = new Map(state.visits.map((visit) => [`${visit.node} ${visit.index}`, visit]));
  // A refusal since a step's last visit may have looped the run back to before it.
  markComingBack(
    machine,
    [...latest.values()].filter(({ id }) => id < (lastRefused?.id ?? 0)),
  );

  const passed = topology.upstream(
    returnedFrom.flatMap((id) => (topology.find(id) ? topology.enclosing(id) : [])),
  );
  // An agent's tool calls are not in the history, so any finished agent step may have written. So may a step that going
  // back erased.
  const isUntraced = (node: Node): boolean =>
    state.visits.some((visit) => visit.node === node.id)
      ? !!node.operations &&
        !node.call &&
        state.visits.some((visit) => visit.node === node.id && visit.status === 'done')
      : topology.enclosing(node.id).some((id) => passed.has(id));
  for (const node of state.outcome ? [] : topology.nodes.filter(isUntraced))
    if (canWrite(context, node)) state.mayHaveWritten = [...(state.mayHaveWritten ?? []), node.id];
}

class Recorder {
  private readonly counts = new Map<string, number>();

  constructor(private readonly machine: Machine) {}

  ofCall(visit: Visit, operation: string): void {
    const { machine } = this;
    const { state, variables } = machine;
    const isInDoubt = visit.status === 'open' && IN_DOUBT.test(visit.incident?.message ?? '');
    const isDone = visit.status === 'done' || visit.incident?.jobResult?.type === 'result';
    const address = (isDone || isInDoubt) && addressOf(machine, visit, operation, true);
    if (!address) return;
    const { id: activityId, name: activityName, yields = activityId } = machine.nodeOf(visit);
    const { path, items, visitKeys } = address;
    const ordinal = (this.counts.get(path + items) ?? 0) + 1;
    this.counts.set(path + items, ordinal);
    const key = isDone ? keyAt(address, ordinal) : `${state.run.runId}.${visit.id}.${visit.pass}`;
    const record: WriteRecord = {
      ...{ key, path, items, ordinal, visitKeys, activityId, activityName, operation },
      ...{
        ticket: visit.ticket ?? 0,
        digest: '',
        outcome: 'done',
        result: items ? undefined : own(variables, yields),
      },
    };
    noteWriter(machine, visit);
    if (isDone) {
      machine.ledger.save(record);
      return;
    }
    visit.write = {
      record: { ...record, result: undefined },
      input: {},
      idempotent: false,
      retry: 0,
      attempt: 0,
    };
    visit.ticket = machine.nextNumber();
    raiseUnknown(machine, visit, visit.incident?.message ?? '');
  }
}
