import { digest } from '../../../base/digest.js';
import type { Sending } from '../../model/commands.js';
import type { Machine } from '../../model/machine.js';
import type { Visit } from '../../model/state.js';
import { takeResult } from '../../nodes/outside.js';
import { addressOf, keyAt, type WriteAddress } from './idempotency-keys.js';
import { raiseAlreadyDone, raiseUnknown } from './incidents.js';
import type { OpenWrite, WriteRecord } from './record.js';

// A write happens once: a worker asks before each attempt, and sends only what this has recorded as begun.

/** Sets `machine.sends` if the attempt may be made. */
export function beginWrite(machine: Machine, visit: Visit, jobResult: Sending): void {
  const address = addressOf(machine, visit, jobResult.operation);
  const isAnswered = machine.state.deferred?.some(({ ticket }) => ticket === jobResult.ticket);
  const isStale = visit.incident || isAnswered || (visit.write && visit.write.attempt !== jobResult.attempt);
  if (!address || isStale) return;
  const isFirst = !visit.write;
  visit.write ??= firstAttempt(machine, visit, jobResult, address);
  const { write } = visit;
  if (!write) return;
  const doubt = doubtAbout(machine, visit, write, isFirst);
  delete visit.mayHaveSent;
  if (doubt) write.record.inDoubt = true;
  if (doubt && !write.idempotent) {
    raiseUnknown(machine, visit, doubt);
    return;
  }
  write.record.outcome = 'sent';
  machine.ledger.save({ ...write.record, input: write.input });
  machine.sends = write.record.key;
}

/** Why this very write may have been made already. */
function doubtAbout(
  { context, state }: Machine,
  visit: Visit,
  { record }: OpenWrite,
  isFirst: boolean,
): string | undefined {
  if (visit.mayHaveSent) return 'The call was under way when Signoff was upgraded.';
  if (!isFirst && record.outcome === 'sent') return 'The server stopped while the call was under way.';
  const states = [state, ...(state.run.depth > 0 ? context.callers().map((caller) => caller.state) : [])];
  const steps: string[] = JSON.parse(record.path);
  if (
    record.ordinal === 1 &&
    isFirst &&
    !visit.isChecked &&
    states.some(({ mayHaveWritten }) => mayHaveWritten?.some((step) => steps.includes(step)))
  )
    return 'The run had been at this step before Signoff was upgraded.';
  const restoredAt = context.restoredAt();
  if (restoredAt === undefined || state.checkedSince?.[visit.node] === restoredAt) return undefined;
  return 'The run was restored from a backup, and may have made this call after the backup was taken.';
}

/** Undefined if the run has come back to a write that stands, which then answers for this one or is in its way. */
function firstAttempt(
  machine: Machine,
  visit: Visit,
  jobResult: Sending,
  address: WriteAddress,
): OpenWrite | undefined {
  const { state, ledger } = machine;
  const { operation, input, retry, attempt, idempotent, ticket } = jobResult;
  const { path, items, visitKeys } = address;
  const given = digest(input);
  const mayBeRecorded = state.run.depth > 0 || state.wroteAt?.includes(visit.node);
  const known = mayBeRecorded ? ledger.at(address, given) : [];
  noteWriter(machine, visit);
  if (comesBack(machine, visit, known, address, given)) return undefined;

  const last = known.findLast((record) => record.items === items);
  const isAnotherTry =
    last?.outcome === 'not_done' && last.digest === given && String(last.visitKeys) === String(visitKeys);
  const ordinal = isAnotherTry ? last.ordinal : (last?.ordinal ?? 0) + 1;
  const key = isAnotherTry ? last.key : visit.mayHaveSent ? jobResult.key : keyAt(address, ordinal);
  const { id: activityId, name: activityName, repeat } = machine.nodeOf(visit);
  const record: WriteRecord = {
    ...{ key, path, items, ordinal, visitKeys, ticket, activityId, activityName, operation },
    ...{ digest: given, outcome: 'not_done', repeats: !!repeat || jobResult.repeats },
  };
  return { record, input, idempotent, retry, attempt };
}

/** Items may have moved in their list, so the same input counts at any of them. */
function comesBack(
  machine: Machine,
  visit: Visit,
  known: WriteRecord[],
  address: WriteAddress,
  given: string,
): boolean {
  const standing = known.filter(({ returned, outcome }) => returned && outcome === 'done');
  const here = standing.filter(({ items }) => items === address.items);
  const same = [...here, ...standing].find((record) => record.digest === given);
  if (same) {
    machine.ledger.save({ ...same, visitKeys: address.visitKeys, returned: undefined });
    machine.events.push({ type: 'write.reused', activityId: visit.node, writeId: same.key });
    takeResult(machine, visit, same.result ?? {});
    return true;
  }
  const other = visit.repeatsWith === given ? undefined : here.find(({ returned }) => returned === 'open');
  if (other) raiseAlreadyDone(machine, visit, other, given);
  return !!other;
}

/** Call when a step begins a write, or a child run that may. */
export function noteWriter({ state }: Machine, { node }: Visit): void {
  if (!state.wroteAt?.includes(node)) state.wroteAt = [...(state.wroteAt ?? []), node];
}
