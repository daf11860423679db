import { SignoffError } from '../../base/errors.js';
import { unique } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import type { CommandOf } from '../command.js';
import { assertFewEnough } from '../items.js';
import type { Machine } from '../machine.js';
import { isUnassigned } from '../people/assignment.js';
import {
  assertMayJoin,
  assertNotOwnModel,
  dealTasks,
  heldTask,
  openTask,
  type Place,
  recordAction,
} from '../people/seats.js';
import { checkStaffing } from '../rules/staffing.js';

export function delegate(machine: Machine, command: CommandOf<'delegate'>): void {
  const place = heldTask(machine, command.task, command.actor);
  assertNotOwnModel(machine, place, command.actor);
  assertSomeoneElse(command.actor.userId, command.to);
  assertMayJoin(machine, place.round, command.to);
  recordAction(machine, place, 'delegated', command, [command.to]);
  place.visit.actedBy = command.actor.userId;
  reseat(machine, place, [command.to], []);
}

export function addSigner(machine: Machine, command: CommandOf<'add_signer'>): void {
  const place = heldTask(machine, command.task, command.actor);
  const { visit, node, round } = place;
  assertSomeoneElse(command.actor.userId, command.signer);
  assertMayJoin(machine, round, command.signer);
  assertFewEnough(machine, visit, round.seats.length + 1);
  recordAction(machine, place, 'signer_added', command, [command.signer]);
  visit.actedBy = command.actor.userId;
  round.seats.push({ users: [command.signer], roles: [], added: true });
  dealTasks(machine, node, round);
  checkStaffing(machine, place);
}

export function reassign(machine: Machine, command: CommandOf<'reassign'>): void {
  const place = openTask(machine, command.task);
  assertNotOwnModel(machine, place, command.actor);
  const { users, roles } = command;
  if (isUnassigned(command)) throw new SignoffError('invalid_arguments', 'Give users, roles or both.');
  const others = { ...place.round, seats: place.round.seats.filter((seat) => seat !== place.seat) };
  for (const user of users) assertMayJoin(machine, others, user);
  recordAction(machine, place, 'reassigned', command, [...users, ...roles]);
  reseat(machine, place, unique(users), unique(roles));
}

function assertSomeoneElse(userId: string, other: string): void {
  if (userId === other) {
    throw new SignoffError(
      'invalid_arguments',
      `${quote(userId)} already holds this task. Name someone else.`,
    );
  }
}

/** The old task closes and a new one opens, so that each task has one set of holders all its life. */
function reseat(machine: Machine, place: Place, users: string[], roles: string[]): void {
  const { node, round, seat } = place;
  Object.assign(seat, { users, roles });
  round.handedOver = true;
  delete seat.memberOf;
  delete seat.task;
  dealTasks(machine, node, round);
  checkStaffing(machine, place);
}
