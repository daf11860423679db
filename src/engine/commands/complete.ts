import { SignoffError } from '../../base/errors.js';
import { filterValues, own, unique, type Values } from '../../base/values.js';
import type { CommandOf } from '../command.js';
import { type Decision, isQuestion } from '../graph.js';
import type { Machine } from '../machine.js';
import { dealTasks, heldTask, type Place, recordAction } from '../people/seats.js';
import { checkStaffing, tally } from '../people/tally.js';
import { DECISION_NAMES, refusedAt } from '../refusal.js';
import type { Token } from '../state.js';
import { assertDeclared, assertFilled, assertFits, assertMayChange, readForm, write } from '../variables.js';
import { readAnswer } from './answer.js';
import { assertAgrees } from './decision.js';
import { takeDirections } from './directions.js';

export function complete(machine: Machine, command: CommandOf<'complete'>): void {
  const place = heldTask(machine, command.task, command.actor);
  const { visit, node, round, seat } = place;
  const { userId } = command.actor;
  const demands = node.taskKind === 'approve' || (round.countersign && node.taskKind !== 'ask');
  if (demands && !command.decision) {
    const what = node.taskKind === 'approve' ? 'an approval' : 'a countersign';
    const message = `${machine.label(node.id)} is ${what}. Set approvalStatus to "agreed" or "refused".`;
    throw new SignoffError('invalid_arguments', message);
  }
  const decision = command.decision ?? 'agreed';
  if (isQuestion(node)) {
    seat.vote = { userId, decision, falseFields: [], values: readAnswer(machine, place, command, decision) };
  } else {
    const falseFields = takeVariables(machine, place, decision, command.variables, userId);
    const { names } = machine.scopeAt(visit, { decision });
    if (decision === 'agreed') assertFilled(node.form, { ...machine.variables, ...names });
    if (decision === 'agreed') assertFits(node.form, machine.variables);
    seat.vote = { userId, decision, falseFields };
  }
  takeDirections(machine, command, [node.id], visit);
  visit.actedBy = userId;
  const comment = command.comment ?? (node.taskKind === 'approve' ? seat.vote.values?.comment : undefined);
  recordAction(machine, place, decision, { ...command, comment: comment ? String(comment) : undefined });

  const outcome = tally(machine, place, decision);
  if (outcome) {
    machine.finish(visit, tokenAfter(place, outcome, command.decision !== undefined));
  } else {
    dealTasks(machine, node, round);
    checkStaffing(machine, place);
  }
}

/** Writes what a task may write, and returns the fields of its form that were supplied as false. */
export function takeVariables(
  machine: Machine,
  { visit, node }: Place,
  decision: Decision,
  given: Values | undefined,
  userId: string,
): string[] {
  if (machine.topology.graph.steps) assertDeclared(node.form, given);
  else for (const name of DECISION_NAMES) assertAgrees(name, own(given, name), decision);
  const isVariable = (_: unknown, name: string): boolean =>
    !!machine.topology.graph.steps || !DECISION_NAMES.includes(name);
  const values = filterValues(
    readForm(machine, node.form, filterValues(given ?? {}, isVariable)),
    isVariable,
  );
  assertMayChange(machine, visit, node.form, values, userId);
  write(machine, values, visit, userId);
  const supplied = Object.keys(node.form).filter((name) => own(given, name) !== undefined);
  return supplied.filter((name) => String(own(values, name)) === 'false');
}

/** Outside work that is reported with no approvalStatus decides nothing, so a refusal before it stands. */
export function tokenAfter({ visit, node, round }: Place, outcome: Decision, explicit: boolean): Token {
  if (outcome === 'refused') {
    return refusedAt(node.id, unique(round.seats.flatMap((seat) => seat.vote?.falseFields ?? [])));
  }
  const passesOn = node.taskKind === 'external' && !explicit && visit.token.decision === 'refused';
  return passesOn ? visit.token : { decision: 'agreed' };
}
