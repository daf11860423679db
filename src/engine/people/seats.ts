import { SignoffError } from '../../base/errors.js';
import type { People } from '../../base/people.js';
import { unique } from '../../base/values.js';
import { nearest, quote, quoteAll } from '../../base/wording.js';
import type { Actor } from '../command.js';
import type { Action, Shown } from '../events.js';
import type { TaskNode } from '../graph.js';
import type { Machine } from '../machine.js';
import { leavesOut, notOwnRequest } from '../rules/starter.js';
import type { Round, Seat, Visit } from '../state.js';
import { isUnassigned } from './assignment.js';

/** A task, with everything around it. */
export interface Place {
  visit: Visit;
  node: TaskNode;
  round: Round;
  seat: Seat;
  task: number;
}

export function findTask(machine: Machine, task: number): Place | undefined {
  for (const visit of machine.state.visits) {
    const seat = visit.round?.seats.find((candidate) => candidate.task === task);
    const node = seat && machine.nodeOf(visit);
    if (seat && visit.round && node?.kind === 'task') return { visit, node, round: visit.round, seat, task };
  }
  machine.assertWhole();
  return undefined;
}

export function isOpen({ visit, seat }: Place): boolean {
  return visit.status === 'open' && !seat.vote;
}

export function openTask(machine: Machine, task: number): Place {
  const place = findTask(machine, task);
  if (place && isOpen(place)) return place;
  const { outcome } = machine.state;
  const vote = place?.seat.vote;
  const moved = outcome ? `the run has ended as ${outcome.status}` : 'the run has moved on without it';
  const did = vote?.decision === 'agreed' && !place?.round.decides ? 'completed' : vote?.decision;
  const cause = vote ? `${quote(vote.userId)} ${did} it` : moved;
  throw new SignoffError(
    'task_closed',
    `The task is closed: ${cause}. Call get_running_tasks for open ones.`,
  );
}

/** An open task that the actor may act on. */
export function heldTask(machine: Machine, task: number, actor: Actor): Place {
  const place = openTask(machine, task);
  const cause = whyNotHolder(machine, place, actor);
  if (!cause) return place;
  const { users, roles } = place.seat;
  const message = `${quote(actor.userId)} may not act on ${machine.label(place.node.id)}: ${cause}.`;
  throw new SignoffError('not_assignee', message, { users, roles });
}

/** A model must not confirm its own action, nor pass the question on to someone whom the author did not name. */
export function assertNotOwnModel(machine: Machine, { node, round }: Place, actor: Actor): void {
  const isStarters = round.confirms || actor.userId === machine.state.run.startedBy;
  if (node.taskKind !== 'approve' || !actor.isStartersModel || !isStarters) return;
  throw new SignoffError(
    'forbidden',
    `${machine.label(node.id)} asks a person to confirm what this key started, so no tool call with this key can ` +
      'answer it or hand it over. Give them the task, to answer in a form or over REST.',
  );
}

function whyNotHolder(machine: Machine, { round, seat }: Place, actor: Actor): string | undefined {
  const person = machine.context.people.get(actor.userId);
  const hasRole = (roles: string[]): boolean => roles.some((role) => person.roles.includes(role));
  if (!person.active) return 'the user is inactive';
  if (seat.memberOf && !hasRole(seat.memberOf)) return `it takes one of the roles ${quoteAll(seat.memberOf)}`;
  if (isUnassigned(seat) && !actor.actsAsOthers)
    return 'it is unassigned, and an administrator must assign it';
  if (!isUnassigned(seat) && !seat.users.includes(person.id) && !hasRole(seat.roles)) {
    const users = seat.users.length > 0 ? [quoteAll(seat.users)] : [];
    const roles = seat.roles.length > 0 ? [`the role ${quoteAll(seat.roles)}`] : [];
    return `it is for ${[...users, ...roles].join(' or ')}`;
  }
  if (!barredFrom(machine, round, seat).includes(person.id)) return undefined;
  return person.id === machine.state.run.startedBy && leavesOut(machine, round, seat)
    ? 'nobody approves their own request'
    : 'one person has one vote a round';
}

function ownerOf(seat: Seat): string | undefined {
  return (
    seat.vote?.userId ?? (seat.users.length === 1 && seat.roles.length === 0 ? seat.users[0] : undefined)
  );
}

function hasOwnSeat(round: Round, userId: string): boolean {
  return round.seats.some((seat) => ownerOf(seat) === userId);
}

/** Who cannot take a seat: the starter where they are left out, and from a shared one those with a seat of their own. */
export function barredFrom(machine: Machine, round: Round, seat: Seat): string[] {
  const owners = ownerOf(seat) ? [] : round.seats.flatMap((other) => ownerOf(other) ?? []);
  return unique(leavesOut(machine, round, seat) ? [...owners, machine.state.run.startedBy] : owners);
}

/** The active people whom a seat names now. */
export function membersOf(
  people: People,
  { users, roles, memberOf }: Pick<Seat, 'users' | 'roles' | 'memberOf'>,
): string[] {
  const isMember = (id: string): boolean =>
    !memberOf || memberOf.some((role) => people.get(id).roles.includes(role));
  const named = unique([...users, ...roles.flatMap((role) => people.membersOf(role))]);
  return named.filter((id) => people.get(id).active && isMember(id));
}

/** The people who could act on a seat now. */
export function eligibleFor(machine: Machine, round: Round, seat: Seat): string[] {
  const barred = barredFrom(machine, round, seat);
  return membersOf(machine.context.people, seat).filter((id) => !barred.includes(id));
}

/** Checks someone to whom a task is to be handed. `where` begins the message. */
export function assertCanAct({ context: { people } }: Machine, userId: string, where = ''): void {
  if (!people.get(userId).active)
    throw new SignoffError('invalid_arguments', `${where}${quote(userId)} is inactive. Name someone else.`);
  const listed = people.ids();
  if (listed.length > 0 && !people.has(userId))
    throw new SignoffError(
      'invalid_arguments',
      `${where}${quote(userId)} is not a listed user.${nearest(userId, listed)}`,
    );
}

/** Checks someone who is to be given a seat in a round. */
export function assertMayJoin(machine: Machine, round: Round, userId: string): void {
  if (round.barsStarter && userId === machine.state.run.startedBy) throw notOwnRequest(userId);
  assertCanAct(machine, userId);
  if (hasOwnSeat(round, userId)) {
    const message = `${quote(userId)} already has a task in this step, and one person has one vote. Name someone else.`;
    throw new SignoffError('invalid_arguments', message);
  }
}

/** Opens a task for each seat whose turn it is, and for no other. An added signer's turn is at once. */
export function dealTasks(machine: Machine, node: TaskNode, round: Round): void {
  const next = round.seats.find((seat) => !seat.vote && !seat.added);
  for (const seat of round.seats.filter((candidate) => !candidate.vote)) {
    if (!node.countersign?.sequential || seat.added || seat === next) seat.task ??= machine.nextNumber();
    else delete seat.task;
  }
}

/** Takes back a vote. The seat is now that of the person who cast it. */
export function clearVote(seat: Seat): void {
  if (seat.vote) Object.assign(seat, { users: [seat.vote.userId], roles: [] });
  delete seat.vote;
  delete seat.task;
}

export function recordAction(
  machine: Machine,
  { node, task }: Place,
  action: Action,
  { actor, comment, shown }: { actor: Actor; comment?: string; shown?: Shown },
  to?: string[],
): void {
  const step = { activityId: node.id, activityName: node.name };
  machine.events.push({
    type: 'task.acted',
    task,
    ...step,
    userId: actor.userId,
    action,
    comment,
    to,
    shown,
  });
}
