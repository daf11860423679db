import { SignoffError } from '../../base/errors.js';
import { unique } from '../../base/values.js';
import { quote, suggest } from '../../base/wording.js';
import type { CommandOf, Signal } from '../command.js';
import type { Machine } from '../machine.js';
import { endChild } from '../nodes/child.js';
import { takeFailure, takeResult } from '../nodes/outside.js';
import { assertMayChange } from '../rules/agreed-values.js';
import { noteChanges } from '../rules/changes.js';
import { holdsTicket, type Visit } from '../state.js';
import { readForm, write } from '../variables.js';
import { fire } from '../waits.js';
import { timeOut } from '../work-clock.js';
import { recordAnswer } from '../writes/answers.js';
import { beginWrite } from '../writes/sending.js';
import { takeDirections } from './directions.js';

/** The open visit that waits for a ticket. A signal that finds none is stale. */
export function visitAwaiting(machine: Machine, ticket: number): Visit | undefined {
  return [...machine.open].find((visit) => holdsTicket(visit, ticket));
}

export function applySignal(machine: Machine, signal: Signal): void {
  if (signal.ticket === machine.state.work?.ticket) timeOut(machine);
  const visit = visitAwaiting(machine, signal.ticket);
  const isAnswer = signal.type === 'result' || signal.type === 'failure';
  if ((isAnswer && !recordAnswer(machine, visit, signal)) || !visit) return;
  const node = machine.nodeOf(visit);
  const wait = visit.waits?.find(({ ticket }) => ticket === signal.ticket);
  if (wait) {
    machine.events.push({ type: 'run.timer', activityId: wait.node });
    fire(machine, visit, wait);
  } else if (signal.type === 'slot') {
    visit.waitsForSlot = signal.isWaiting || undefined;
  } else if (signal.type === 'sending') {
    delete visit.waitsForSlot;
    beginWrite(machine, visit, signal);
  } else if (signal.type === 'result') {
    takeResult(machine, visit, signal.result);
  } else if (signal.type === 'failure') {
    takeFailure(machine, visit, signal);
  } else if (signal.type === 'child_ended' && node.kind === 'child') {
    endChild(machine, visit, node, signal.child);
  }
}

/** A message goes to the one that has waited longest for it. It is never kept for later. */
export function deliverMessage(machine: Machine, command: CommandOf<'message'>): void {
  assertUnfinished(machine);
  const { name, userId } = command;
  const waits = [...machine.open].flatMap((host) => (host.waits ?? []).map((wait) => ({ host, wait })));
  const found = waits.find(({ wait }) => wait.message === name);
  if (!found) {
    const messages = unique(waits.flatMap(({ wait }) => wait.message ?? []));
    const hint = suggest(name, messages) || ' It waits for no message now.';
    throw new SignoffError('not_found', `The run does not wait for the message ${quote(name)}.${hint}`, {
      messages,
    });
  }
  const values = readForm(machine, {}, command.variables);
  const visit = fire(machine, found.host, found.wait);
  assertMayChange(machine, { visit, userId, form: {}, verdicts: [] }, values);
  noteChanges(machine, values, { visit: visit.id, userId });
  write(machine, values, visit, userId);
  takeDirections(machine, command, [visit.node], visit);
  visit.actedBy = userId;
  machine.events.push({ type: 'run.message', userId, name });
}

export function assertUnfinished(machine: Machine): void {
  const { outcome } = machine.state;
  if (outcome) throw new SignoffError('already_handled', `The run has already ended as ${outcome.status}.`);
}
