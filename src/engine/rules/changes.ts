import { isDeepStrictEqual } from 'node:util';
import { own, unique, type Values } from '../../base/values.js';
import { readsOf } from '../../expressions/expression.js';
import type { Node } from '../graph.js';
import { agreedAt, ancestorsOf, currentVisits, descendantsOf } from '../lineage.js';
import type { Machine } from '../machine.js';
import { type Change, ROOT, stands, type Visit } from '../state.js';
import { perGraph } from '../topology.js';
import { undo } from '../undo.js';
import { lastWrite, nameOf } from '../variables.js';
import { missedChoices, routingNames } from './rerouting.js';
import { offers } from './verdicts.js';

// What follows when a person changes a value: the run goes back to wherever that would have mattered.

/** Call before `values` are written. With `asksAgain`, whoever had agreed to one of them is asked again. */
export function noteChanges(
  machine: Machine,
  values: Values,
  by: Pick<Change, 'visit' | 'userId' | 'asksAgain'>,
): void {
  const { state, topology } = machine;
  for (const [name, value] of Object.entries(values)) {
    const was = own(machine.variables, name);
    if (value === undefined || isDeepStrictEqual(was, value)) continue;
    const concernsOthers = (was ?? null) !== null && (by.asksAgain || hasBranches(topology));
    if (concernsOthers || routingNames(topology).has(nameOf(machine, name)))
      state.changes = [...(state.changes ?? []), { ...by, name, was, at: machine.nextNumber() }];
  }
}

/** What people gave in a child run is their change here too, under whatever name the call's output gives it. */
export function noteOutput(
  machine: Machine,
  visit: Visit,
  values: Values,
  givenBy: Record<string, string> = {},
): void {
  const { output = {} } = machine.nodeOf(visit);
  for (const [name, expression] of Object.entries(output)) {
    const userId = readsOf(expression)
      .names.map((read) => own(givenBy, read))
      .find(Boolean);
    if (userId) noteGiven(machine, visit, { [name]: values[name] }, userId);
  }
}

/** The answer to a question that is asked again is a change. */
export function noteResult(machine: Machine, visit: Visit, result: unknown): void {
  const node = machine.nodeOf(visit);
  const isForm = node.kind === 'task' && node.taskKind === 'ask';
  if (isForm && node.yields && visit.actedBy)
    noteGiven(machine, visit, { [node.yields]: result }, visit.actedBy);
}

/** A change that could not be turned down where it was made. If it is the starter's, all who agreed are asked again. */
export function noteGiven(machine: Machine, visit: Visit, values: Values, userId: string): void {
  noteChanges(machine, values, {
    visit: visit.id,
    userId,
    asksAgain: userId === machine.state.run.startedBy,
  });
}

/** Goes back to some steps. A value that this puts back has changed for the other branches, who may have agreed to it. */
export function takeBack(machine: Machine, targets: Visit[], removed: Set<Visit>, userId: string): void {
  const before = machine.variables;
  undo(machine, targets, removed);
  const [target] = targets;
  const restored = Object.keys(machine.variables).filter(
    (name) => !isDeepStrictEqual(before[name], machine.variables[name]),
  );
  if (!target || !hasBranches(machine.topology)) return;
  for (const name of restored.filter((one) => !lastWrite(machine, one)?.verdict)) {
    const change = { name, was: before[name], visit: target.id, userId, at: machine.nextNumber() };
    machine.state.changes = [...(machine.state.changes ?? []), change];
  }
}

const hasBranches = perGraph((topology): boolean =>
  topology.graph.nodes.some(
    (node) =>
      topology.isFork(node) ||
      node.each?.sequential === false ||
      (node.kind === 'scope' && node.entries.length > 1) ||
      (node.kind === 'catch' && node.boundary?.interrupting === false),
  ),
);

/**
 * Looks into the changes that people have made, and lets the steps open that waited for that. While a refusal
 * stands on every branch nothing is done, so it waits: the run may yet come round to ask everyone anyway.
 */
export function settleChanges(machine: Machine): boolean {
  const { state, paused } = machine;
  const waiting = [...[...machine.open].filter(({ round }) => round), ...state.arrivals];
  if (!state.changes || (paused.size === 0 && waiting.every(({ token }) => stands(token)))) return false;
  const { changes } = state;
  delete state.changes;
  const reopened = goBack(machine, changes);
  for (const visit of paused)
    if (visit.status === 'open' && !reopened.includes(visit)) machine.moves.push({ type: 'open', visit });
  paused.clear();
  return true;
}

function goBack(machine: Machine, changes: Change[]): Visit[] {
  const visits = currentVisits(machine);
  const missed = missedChoices(machine, visits, changes);
  const asked = visits.filter((visit) => changes.some((change) => mustAskAgain(machine, visit, change)));
  const all = unique([...missed.choices, ...missed.steps, ...asked]);
  if (all.length === 0) return [];
  const removed = descendantsOf(machine, all, true);
  const targets = all.filter((visit) => !removed.has(visit));
  const gone = new Set([...removed].map(({ id }) => id));
  // The new values stay. They now belong to the step that the run has gone back to, and go if that is undone.
  for (const write of changes.flatMap(({ name }) => lastWrite(machine, name) ?? [])) {
    if (!gone.has(write.visit)) continue;
    const earlier = ancestorsOf(machine, [machine.visit(write.visit)]);
    write.visit = targets.find((visit) => earlier.has(visit))?.id ?? ROOT;
  }
  const variables = unique(changes.map(({ name }) => name));
  const activityIds = unique(targets.map(({ node }) => node));
  machine.events.push({
    type: 'run.went_back',
    activityIds,
    variables,
    userId: changes.at(-1)?.userId ?? '',
  });
  const passed = targets.filter(
    (visit) => visit.left && !asked.includes(visit) && !missed.steps.includes(visit),
  );
  undo(machine, targets, removed, { passed, renamed: missed.steps });
  return targets;
}

function mustAskAgain(machine: Machine, visit: Visit, change: Change): boolean {
  const { name, was, at, asksAgain } = change;
  const node = machine.nodeOf(visit);
  if (was === undefined || visit.id > at || visit.id === change.visit) return false;
  const since = lastWrite(machine, name)?.since ?? 0;
  const agreed = agreedAt(visit);
  const hasSeen = (agreed > since && agreed < at) || (visit.status === 'open' && isAsking(machine, visit));
  if (!hasSeen || (node.kind === 'child' && !asksAgain && !isGiven(machine, node, name))) return false;
  if (asksAgain) return true;
  return !(node.kind === 'task' && offers(node, name)) && since < partedAt(machine, visit, change.visit);
}

function isAsking({ context, state }: Machine, { round, ticket, calling }: Visit): boolean {
  const child = ticket && !calling && context.childOf(state.run.processInstanceId, ticket);
  if (child)
    return (
      !!child.archivedUpTo ||
      child.visits.some((visit) => visit.round?.decides || (!visit.calling && visit.reached))
    );
  return !!round?.decides || (!!ticket && !calling);
}

function isGiven(machine: Machine, node: Extract<Node, { kind: 'child' }>, variable: string): boolean {
  const given = { kind: 'map' as const, entries: { ...node.input, ...node.variables } };
  return node.passAll || readsOf(given).names.includes(nameOf(machine, variable));
}

/** The run's `sequence` when the branches of two visits parted, and 0 if one of them led to the other. */
function partedAt(machine: Machine, visit: Visit, otherId: number): number {
  if (otherId === ROOT) return 0;
  const other = machine.visit(otherId);
  const [one, two] = [ancestorsOf(machine, [visit]).add(visit), ancestorsOf(machine, [other]).add(other)];
  if (one.has(other) || (two.has(visit) && visit.status !== 'open')) return 0;
  return [...two]
    .filter((ancestor) => !one.has(ancestor))
    .reduce((least, { id }) => Math.min(least, id), Infinity);
}
