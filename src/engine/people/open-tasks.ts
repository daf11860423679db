import { filterValues, own, unique, type Values } from '../../base/values.js';
import { asText, type Expression, evaluateLeniently, unsetNames } from '../../expressions/expression.js';
import type { Field, Fields } from '../../schema/fields.js';
import type { OpenTask } from '../events.js';
import type { Node, TaskNode } from '../graph.js';
import { COUNTERS } from '../items.js';
import type { Machine } from '../machine.js';
import { DECISION_NAMES } from '../refusal.js';
import type { Visit } from '../state.js';
import type { Topology } from '../topology.js';
import { barredFrom } from './seats.js';

/** The run's open tasks, by number. They are derived from the state, so they cannot disagree with it. */
export function openTasks(machine: Machine): Map<number, OpenTask> {
  return new Map(
    [...machine.open].flatMap((visit) => tasksAt(machine, visit)).map((task) => [task.number, task]),
  );
}

function tasksAt(machine: Machine, visit: Visit): OpenTask[] {
  const node = machine.nodeOf(visit);
  const { round } = visit;
  if (!round || node.kind !== 'task') return [];
  const fields = fieldsOf(machine.topology, node, machine.scopeAt(visit).names);
  return round.seats.flatMap((seat) => {
    if (seat.vote || seat.task === undefined) return [];
    const scope = machine.scopeAt(visit, visit.token, seat.locals);
    const text = (expression: Expression): string => asText(evaluateLeniently(expression, scope));
    return {
      number: seat.task,
      activityId: node.id,
      activityName: node.name,
      kind: round.countersign ? 'countersign' : node.taskKind,
      title: text(node.title),
      details: node.details && text(node.details),
      users: [...seat.users],
      roles: [...seat.roles],
      barred: barredFrom(machine, round, seat),
      fields,
      dueAt: round.dueAt,
    };
  });
}

/** What to supply at a task: its form, and the unset variables that are read before the next task opens. */
function fieldsOf(topology: Topology, node: TaskNode, names: Values): Fields {
  const quorum = node.countersign?.quorum;
  const counted = quorum?.kind === 'condition' ? unsetNames(quorum.condition, names) : [];
  const needed = [...counted, ...neededAfter(topology, node.id, names)].filter(
    (name) => !COUNTERS.includes(name),
  );
  return filterValues(withNeeded(node.form, needed), (_, name) => !DECISION_NAMES.includes(name));
}

/** A form, and beside it a field for each needed variable that it lacks. */
export function withNeeded(form: Fields, needed: string[]): Fields {
  const field: Field = { type: 'any', description: 'Not set yet. What follows reads it.' };
  return {
    ...form,
    ...Object.fromEntries(needed.filter((name) => !own(form, name)).map((name) => [name, field])),
  };
}

export function neededAfter(topology: Topology, id: string, names: Values): string[] {
  const next = [...topology.withinReach(topology.onward(id))].map((other) => topology.node(other));
  const passed = [topology.node(id), ...next.filter((other) => topology.isPassage(other.id))];
  const conditions = passed
    .flatMap((other) => topology.outgoing(other.id))
    .flatMap((flow) => flow.condition ?? []);
  const read = [...conditions, ...next.flatMap((other) => readOnEntry(topology, other))];
  const provided = next.flatMap(providedBy);
  return unique(read.flatMap((expression) => unsetNames(expression, names))).filter(
    (name) => !provided.includes(name),
  );
}

function readOnEntry(topology: Topology, node: Node): Expression[] {
  const raced = node.kind === 'race' ? topology.onward(node.id).map((id) => topology.node(id)) : [];
  const timers = [node, ...raced, ...topology.boundaries(node.id)].flatMap((other) =>
    other.kind === 'catch' && other.trigger.type === 'timer' ? [other.trigger.schedule] : [],
  );
  const read = [...timers, node.each?.items.source];
  if (node.kind === 'task')
    read.push(
      node.due,
      node.countersign?.items?.source,
      ...(node.by?.users ?? []),
      ...(node.by?.roles ?? []),
    );
  if (node.kind === 'call') read.push(...Object.values(node.with));
  if (node.kind === 'set') read.push(...Object.values(node.output ?? {}));
  if (node.kind === 'child') read.push(node.processCode);
  return read.flatMap((expression) => expression ?? []);
}

/** The names that a node defines itself, so that nobody needs to supply them. */
function providedBy(node: Node): string[] {
  const items = node.each?.items ?? (node.kind === 'task' ? node.countersign?.items : undefined);
  const outputs = node.kind === 'set' ? Object.keys(node.output ?? {}) : [];
  return [...outputs, ...Object.keys(node.input ?? {}), ...(items ? ['loopCounter', items.as ?? ''] : [])];
}
