import { groupBy } from '../base/values.js';
import type { Machine } from './machine.js';
import type { Visit } from './state.js';
import { closure } from './topology.js';

function causesOf(machine: Machine, visit: Visit): Visit[] {
  return visit.causes.map((id) => machine.visit(id));
}

/** The visits that led to any of `visits`, nearest first. */
export function ancestorsOf(machine: Machine, visits: Visit[]): Set<Visit> {
  const parents = visits.flatMap((visit) => causesOf(machine, visit));
  return closure(parents, (visit) => causesOf(machine, visit));
}

/** The nearest visit on the way to `visit` that passes a test. */
export function findAncestor(
  machine: Machine,
  visit: Visit,
  test: (found: Visit) => boolean,
): Visit | undefined {
  const reached = new Set(visit.causes);
  for (const id of reached) {
    const ancestor = machine.visit(id);
    if (test(ancestor)) return ancestor;
    for (const cause of ancestor.causes) reached.add(cause);
  }
  return undefined;
}

/** The visits that any of `visits` led to. With `spareAsides`, not those that its own boundaries started. */
export function descendantsOf(machine: Machine, visits: Visit[], spareAsides = false): Set<Visit> {
  const earliest = visits.reduce((least, { id }) => Math.min(least, id), Infinity);
  const edges = machine
    .visitsAfter(earliest)
    .flatMap((child) => [...child.causes, ...(child.depends ?? [])].map((parent) => ({ parent, child })));
  const byParent = groupBy(edges, (edge) => edge.parent);
  const childrenOf = (visit: Visit): Visit[] => (byParent.get(visit.id) ?? []).map((edge) => edge.child);
  const children = visits.flatMap(childrenOf).filter((child) => !(spareAsides && child.aside));
  return closure(children, childrenOf);
}

/** A step that people have decided, and that the run can therefore go back to. */
export function isHumanStep(machine: Machine, visit: Visit): boolean {
  const node = machine.nodeOf(visit);
  return visit.status === 'done' && !!visit.round && node.kind === 'task' && node.taskKind !== 'external';
}

export function earlierSteps(machine: Machine, visit: Visit): Visit[] {
  return [...ancestorsOf(machine, [visit])].filter((ancestor) => isHumanStep(machine, ancestor));
}

/** Those of `visits` that led to none of the others: the last one on each branch. */
export function latestOf(machine: Machine, visits: Visit[]): Visit[] {
  const earlier = ancestorsOf(machine, visits);
  return visits.filter((visit) => !earlier.has(visit)).sort((a, b) => a.id - b.id);
}

export function votersOf(visit: Visit): string[] {
  return (visit.round?.seats ?? []).flatMap((seat) => seat.vote?.userId ?? []);
}
