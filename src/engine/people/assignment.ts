import { SignoffError } from '../../base/errors.js';
import { LONGEST_ID } from '../../base/limits.js';
import { unique, type Values } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import { type Expression, evaluate, type Scope, textOf, unsetNames } from '../../expressions/expression.js';
import type { Assignment, TaskNode } from '../graph.js';
import { assertFewEnough, evaluateItems, itemLocals } from '../items.js';
import { findAncestor } from '../lineage.js';
import type { Machine } from '../machine.js';
import { isOwn, type Named, termsOf } from '../rules/starter.js';
import type { Round, Seat, Visit } from '../state.js';

/** Who is to act at a step. The round has no seats when the step names people and none are to be had. */
export function seatRound(machine: Machine, visit: Visit, node: TaskNode): Round {
  const { startedBy } = machine.state.run;
  const picked = machine.state.performers.findLast((entry) => entry.node === node.id)?.users;
  const named = (locals?: Values): Named | undefined =>
    node.by ? resolve(machine, node.by, machine.scopeAt(visit, visit.token, locals)) : undefined;
  const chosen = (): Named | undefined => named() ?? (picked && { users: picked, roles: [] });
  const own = isOwn(machine, node, chosen);
  const terms = { ...termsOf(machine, visit, node, own), first: isFirst(machine, visit, node) };
  const round = (all: Seat[], countersign: boolean): Round => {
    // The starter keeps a seat that they cannot take only if there is no other, so that the incident can say why.
    const isLeftOut = (seat: Seat): boolean =>
      countersign &&
      terms.barsStarter &&
      seat.users.join() === startedBy &&
      (terms.decides || !!seat.memberOf);
    const seats = all.every(isLeftOut) ? all : all.filter((seat) => !isLeftOut(seat));
    const asksStarter = !terms.barsStarter && seats.some(({ users }) => users.includes(startedBy));
    const confirms = node.confirmsCall || (node.taskKind === 'approve' && asksStarter);
    return { seats, countersign, ...terms, ...(confirms && { confirms }) };
  };
  if (own && (node.starterFirst || !node.countersign))
    return round([{ users: [startedBy], roles: [] }], false);

  const items = node.countersign?.items;
  if (items && !picked) {
    const seats = evaluateItems(machine, visit, items).map((item, index, all): Seat => {
      const locals = itemLocals(items, item, index, all.length);
      return { users: [], roles: [], ...named(locals), locals };
    });
    return round(node.by && seats.some(isUnassigned) ? [] : onePerPerson(seats), true);
  }
  // Whoever picks the signers does not pick how many the model demands.
  const isCounted = items && unsetNames(items.source, machine.scopeAt(visit).names).length === 0;
  if (picked && isCounted && picked.length < evaluateItems(machine, visit, items).length)
    return round([], true);
  const people = chosen();
  if (!people) return round([{ users: [], roles: [] }], false);
  if (!node.countersign) return round(isUnassigned(people) ? [] : [people], false);
  const seats = signersOf(machine, people);
  assertFewEnough(machine, visit, seats.length);
  return round(seats, true);
}

export function isUnassigned({ users, roles }: Named): boolean {
  return users.length === 0 && roles.length === 0;
}

/** The tasks of a child run come after whatever its parent did. */
function isFirst(machine: Machine, visit: Visit, node: TaskNode): boolean {
  if (node.taskKind !== 'user' || machine.state.run.depth > 0) return false;
  const isStep = (other: Visit): boolean => {
    const step = machine.nodeOf(other);
    return step.kind === 'child' || (step.kind === 'task' && step.taskKind === 'user');
  };
  const wasFirst = (other: Visit): boolean => other.node === node.id && !!other.round?.first;
  if (!findAncestor(machine, visit, isStep)) return true;
  return machine.state.visits.some(wasFirst) && !!findAncestor(machine, visit, wasFirst);
}

function resolve(machine: Machine, by: Assignment, scope: Scope): Named {
  const { startedBy } = machine.state.run;
  const users = by.users.flatMap((expression) => idsOf(expression, scope));
  const manager = by.manager && machine.context.people.get(startedBy).manager;
  if (manager) users.push(manager);
  if (by.starter) users.push(startedBy);
  return { users: unique(users), roles: unique(by.roles.flatMap((expression) => idsOf(expression, scope))) };
}

/** One id, a list of them, or text with commas between them. */
function idsOf(expression: Expression, scope: Scope): string[] {
  const value = evaluate(expression, scope) ?? [];
  const ids: unknown[] = typeof value === 'string' ? value.split(/[,，]/) : [value].flat();
  if (ids.some((id) => !['string', 'number'].includes(typeof id) || String(id).length > LONGEST_ID)) {
    const message = `${quote(textOf(expression))} must give an id or a list of ids, not ${quote(value)}.`;
    throw new SignoffError('invalid_arguments', message);
  }
  return ids.map((id) => String(id).trim()).filter(Boolean);
}

function onePerPerson(seats: Seat[]): Seat[] {
  const seen = new Set<string>();
  return seats.filter(({ users: [user, ...others], roles }) => {
    if (user === undefined || others.length > 0 || roles.length > 0) return true;
    return !seen.has(user) && seen.add(user);
  });
}

function signersOf(machine: Machine, { users, roles }: Named): Seat[] {
  const members = roles.flatMap((role) => machine.context.people.membersOf(role));
  return onePerPerson([
    ...users.map((id) => ({ users: [id], roles: [] })),
    ...members.map((id) => ({ users: [id], roles: [], memberOf: roles })),
  ]);
}
