import { SignoffError } from '../../base/errors.js';
import { LONGEST_ID } from '../../base/limits.js';
import { unique, type Values } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import { type Expression, evaluate, type Scope, textOf, unsetNames } from '../../expressions/expression.js';
import { type Assignment, isQuestion, type TaskNode } from '../graph.js';
import { assertFewEnough, evaluateItems, itemLocals } from '../items.js';
import { findAncestor } from '../lineage.js';
import type { Machine } from '../machine.js';
import { mayBeHandled } from '../refusal.js';
import type { Round, Seat, Visit } from '../state.js';

type Named = Pick<Seat, 'users' | 'roles'>;

/** Who is to act at a step. The round has no seats when the step names people and none are to be had. */
export function seatRound(machine: Machine, visit: Visit, node: TaskNode): Round {
  const first = isFirst(machine, visit, node);
  const starters = first && !isEvidentlyApproval(machine, node);
  const barsStarter = !node.allowSelf && !starters && (node.taskKind === 'user' || isQuestion(node));
  const round = (seats: Seat[], countersign: boolean): Round => {
    const asksStarter = seats.some(({ users }) => users.includes(machine.state.run.startedBy));
    const confirms = node.confirmsCall || (node.taskKind === 'approve' && asksStarter);
    return { seats, countersign, first, barsStarter, ...(confirms && { confirms }) };
  };

  const starter: Named = { users: [machine.state.run.startedBy], roles: [] };
  if (first && node.starterFirst) return round([starter], false);
  const picked = machine.state.performers
    .findLast((entry) => entry.node === node.id)
    ?.users.filter((id) => first || !barsStarter || !starter.users.includes(id));
  const named = (locals?: Values): Named | undefined =>
    node.by ? resolve(machine, node.by, machine.scopeAt(visit, visit.token, locals)) : undefined;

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
  const people = named() ?? (picked && { users: picked, roles: [] });
  if (!people) return round([first ? starter : { users: [], roles: [] }], false);
  if (!node.countersign) return round(isUnassigned(people) ? [] : [people], false);
  const seats = signersOf(machine, people, barsStarter);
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

/** A first task is usually the request itself. It is not when it is voted on, routed by, or the only one. */
function isEvidentlyApproval(machine: Machine, node: TaskNode): boolean {
  const { topology } = machine;
  const others = topology.graph.nodes.filter(
    (other) => other.kind === 'task' && other.taskKind === 'user' && other.id !== node.id,
  );
  const besideOthers = [...topology.upstream([node.id])].some(
    (id) =>
      topology.isPassage(id) &&
      topology.splitOf(topology.node(id)) !== 'exclusive' &&
      topology.outgoing(id).length > 1,
  );
  return !!node.countersign || others.length === 0 || besideOthers || mayBeHandled(topology, node.id, []);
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

function signersOf(machine: Machine, { users, roles }: Named, barsStarter: boolean): Seat[] {
  const members = roles
    .flatMap((role) => machine.context.people.membersOf(role))
    .filter((id) => !(barsStarter && id === machine.state.run.startedBy));
  return onePerPerson([
    ...users.map((id) => ({ users: [id], roles: [] })),
    ...members.map((id) => ({ users: [id], roles: [], memberOf: roles })),
  ]);
}
