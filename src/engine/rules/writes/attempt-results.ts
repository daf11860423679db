import { callEffect, retryAt } from '../../flow/calls.js';
import type { CallResponse, FailedCall } from '../../model/commands.js';
import type { Machine } from '../../model/machine.js';
import type { Visit } from '../../model/state.js';
import { raiseUnknown } from './incidents.js';
import { isUnsettled, type OpenWrite } from './record.js';

/**
 * Records how an attempt of a write ended, whether or not the run still waits for it. Returns true if that settles the write, so
 * that its step takes the result or the failure. Otherwise it is tried again, or is an incident.
 */
export function recordAttemptResult(
  machine: Machine,
  visit: Visit | undefined,
  answer: CallResponse,
): boolean {
  const { write } = visit ?? {};
  if (!visit || !write) {
    if (!visit && answer.writeId) recordLateResult(machine, answer.writeId, answer);
    return true;
  }
  if (answer.type === 'result') write.record.outcome = 'done';
  else if (!settlesAsFailure(machine, visit, write, answer)) return false;
  machine.ledger.save({ ...write.record, result: answer.type === 'result' ? answer.result : undefined });
  if (visit.incident) noteLate(machine, write.record.activityId, write.record.key, write.record.outcome);
  delete visit.write;
  delete visit.incident;
  return true;
}

function settlesAsFailure(machine: Machine, visit: Visit, write: OpenWrite, failure: FailedCall): boolean {
  const { record, idempotent, attempt, retry } = write;
  // It is the second answer to an attempt that two workers have made.
  if (failure.attempt !== undefined && failure.attempt !== attempt) return false;
  delete write.answerBy;
  if (failure.effect === 'unknown') record.inDoubt = true;
  record.outcome = record.inDoubt ? 'unknown' : 'not_done';
  const isSafeToRepeat = idempotent || (!record.inDoubt && failure.effect !== 'partial');
  // An incident here means that the step's time is up.
  if (isSafeToRepeat && attempt < retry && !visit.incident && !failure.isFinal) {
    machine.ledger.save(record);
    write.attempt++;
    const at = retryAt(attempt, failure.retryAfter, machine.context.now);
    machine.effects.push({
      ...callEffect(machine, visit, record.operation, write.input, retry),
      attempt: write.attempt,
      at,
    });
    return false;
  }
  if (record.inDoubt) raiseUnknown(machine, visit, failure.message);
  return !record.inDoubt;
}

/** The run has ended, or an administrator has settled the write. */
function recordLateResult(machine: Machine, key: string, answer: CallResponse): void {
  const record = machine.ledger.find(key);
  if (!record) return;
  if (answer.type === 'result') {
    machine.ledger.save({ ...record, outcome: 'done', result: answer.result });
    noteLate(machine, record.activityId, key, 'done');
  } else if (isUnsettled(record) && record.ticket === answer.ticket) {
    const outcome = record.inDoubt || answer.effect === 'unknown' ? 'unknown' : 'not_done';
    machine.ledger.save({ ...record, outcome });
    noteLate(machine, record.activityId, key, outcome);
  }
}

function noteLate(machine: Machine, activityId: string, writeId: string, outcome: string): void {
  machine.events.push({ type: 'write.answered_late', activityId, writeId, outcome });
}
