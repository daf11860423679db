import { SignoffError } from '../../base/errors.js';
import { filterValues, own, unique, type Values } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import type { CommandOf } from '../command.js';
import type { Decision } from '../graph.js';
import type { Machine } from '../machine.js';
import { dealTasks, heldTask, type Place, recordAction } from '../people/seats.js';
import { checkStaffing, tally } from '../people/tally.js';
import { DECISION_NAMES, refusedAt } from '../refusal.js';
import type { Token } from '../state.js';
import { assertFilled, assertMayChange, readForm, write } from '../variables.js';
import { takeDirections } from './directions.js';

export function complete(machine: Machine, command: CommandOf<'complete'>): void {
  const place = heldTask(machine, command.task, command.actor);
  const { visit, node, round, seat } = place;
  const { userId } = command.actor;
  if (round.countersign && !command.decision) {
    const message = `${machine.label(node.id)} is a countersign. Set approvalStatus to "agreed" or "refused".`;
    throw new SignoffError('invalid_arguments', message);
  }
  const decision = command.decision ?? 'agreed';
  const falseFields = takeVariables(machine, place, decision, command.variables, userId);
  if (decision === 'agreed') assertFilled(node.form, machine.scopeAt(visit, { decision }).names);
  takeDirections(machine, command, [node.id], visit);
  seat.vote = { userId, decision, falseFields };
  visit.actedBy = userId;
  recordAction(machine, place, decision, command);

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
  for (const name of DECISION_NAMES) assertAgrees(name, own(given, name), decision);
  const isVariable = (_: unknown, name: string): boolean => !DECISION_NAMES.includes(name);
  const values = filterValues(
    readForm(machine, node.form, filterValues(given ?? {}, isVariable)),
    isVariable,
  );
  assertMayChange(machine, visit, node.form, values, userId);
  write(machine, values, visit, userId);
  const supplied = Object.keys(node.form).filter((name) => own(given, name) !== undefined);
  return supplied.filter((name) => String(own(values, name)) === 'false');
}

const SPELLINGS: Record<Decision, string[]> = {
  agreed: ['true', 'agreed', '1'],
  refused: ['false', 'refused', '-1'],
};

function assertAgrees(name: string, value: unknown, decision: Decision): void {
  if (value === undefined || value === null || SPELLINGS[decision].includes(String(value).toLowerCase()))
    return;
  throw new SignoffError(
    'invalid_arguments',
    `variables.${name} is ${quote(value)}, but the decision is ${quote(decision)}. ` +
      `Give the decision in approvalStatus ("agreed" or "refused"), and leave variables.${name} out.`,
  );
}

/** Outside work that is reported with no approvalStatus decides nothing, so a refusal before it stands. */
export function tokenAfter({ visit, node, round }: Place, outcome: Decision, explicit: boolean): Token {
  if (outcome === 'refused') {
    return refusedAt(node.id, unique(round.seats.flatMap((seat) => seat.vote?.falseFields ?? [])));
  }
  const passesOn = node.taskKind === 'external' && !explicit && visit.token.decision === 'refused';
  return passesOn ? visit.token : { decision: 'agreed' };
}
