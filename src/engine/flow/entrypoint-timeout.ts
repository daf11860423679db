import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import { endRun } from '../rules/refusals/run-outcome.js';
import { isUnsettled } from '../rules/writes/record.js';
import { isBeforeApprovedWrite } from './failures.js';

function workingVisits(machine: Machine): Visit[] {
  return [...machine.open].filter(
    ({ calling, incident, waitsForSlot }) => calling && !incident && !waitsForSlot,
  );
}

/**
 * An entrypoint's timeout counts work, which is the time in which a call is outstanding. The clock stops while
 * the run waits for a person, a timer, a child, the queue or a slot of a connection.
 */
export function runWorkClock(machine: Machine): void {
  const { state, context } = machine;
  const limit = machine.topology.graph.entrypoint?.timeoutMs;
  if (limit === undefined) return;
  const { spentMs = 0, since, extended } = state.work ?? {};
  const isWorking = workingVisits(machine).length > 0;
  if (!isWorking && since !== undefined) state.work = { spentMs: spentMs + context.now - since, extended };
  if (!isWorking || since !== undefined) return;
  // Its time ran out during a write, which has been answered since. It may go on from there, but only once.
  const isUp = spentMs >= limit;
  if (isUp && extended) {
    timeOut(machine);
    return;
  }
  const ticket = machine.nextNumber();
  state.work = {
    spentMs: isUp ? 0 : spentMs,
    since: context.now,
    ticket,
    extended: extended || isUp || undefined,
  };
  machine.effects.push({ type: 'timer', ticket, at: context.now + limit - state.work.spentMs });
}

/** Ends the run, unless that would drop a write which people have decided on. That is an incident, to be retried. */
export function timeOut(machine: Machine): void {
  const working = workingVisits(machine);
  const isWriteUnsettled = working.some(({ write }) => write && isUnsettled(write.record));
  const approved = isWriteUnsettled ? [] : working.filter((visit) => isBeforeApprovedWrite(machine, visit));
  for (const visit of approved) {
    delete visit.ticket;
    machine.raiseIncident(
      visit,
      'timed_out',
      `The run had worked for longer than its timeout before ${machine.label(visit.node)} could be done.`,
    );
  }
  if (approved.length === 0) endRun(machine, { status: 'timed_out' });
}
