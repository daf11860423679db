import { filterValues, groupBy, own, unique, type Values } from '../../../base/values.js';
import {
  asText,
  type Expression,
  evaluateLeniently,
  type Scope,
  textOf,
  unsetNames,
} from '../../../expressions/expression.js';
import type { Fields } from '../../../schema/fields.js';
import { isFileRecord } from '../../../schema/file-fields.js';
import { DECISION_NAMES } from '../../flow/choices.js';
import { COUNTERS } from '../../flow/loop-items.js';
import type { OpenTask } from '../../model/events.js';
import { type Items, isQuestion, type Node, type TaskNode } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Visit } from '../../model/state.js';
import { standingIn } from '../../model/token.js';
import type { Topology } from '../../model/topology.js';
import { isRefusable, verdictsAt } from '../decisions/answers.js';
import { refusalNoticeAt } from '../refusals/write-guard.js';
import { barredFrom } from './signers.js';

/** The run's open tasks, by number. They are derived from the state, so they cannot disagree with it. */
export function openTasks(machine: Machine): Map<number, OpenTask> {
  return new Map(
    [...machine.open].flatMap((visit) => tasksAt(machine, visit)).map((task) => [task.number, task]),
  );
}

export function tasksAt(machine: Machine, visit: Visit): OpenTask[] {
  const node = machine.nodeOf(visit);
  const { signing } = visit;
  if (!signing || node.kind !== 'task') return [];
  const { topology } = machine;
  const verdicts = signing.decides ? verdictsAt(machine, node, signing) : [];
  const known = (): Values =>
    filterValues(machine.scopeAt(visit).names, (_, name) => !verdicts.includes(name));
  const fields = topology.graph.steps || isQuestion(node) ? node.form : fieldsOf(topology, node, known());
  const hasForm = !isQuestion(node) && Object.keys(node.form).length > 0;
  const values =
    hasForm && !topology.graph.steps ? filterValues(known(), (_, name) => !!own(node.form, name)) : {};
  const [refusal] = standingIn(visit.token);
  const notice = refusalNoticeAt(machine, visit, node);
  const later = signing.signers.filter(({ vote, task }) => !vote && task === undefined);
  return signing.signers.flatMap((signer) => {
    if (signer.vote || signer.task === undefined) return [];
    const scope = machine.scopeAt(visit, visit.token, signer.locals);
    const text = (expression: Expression): string => asText(shown(expression, scope));
    return {
      number: signer.task,
      activityId: node.id,
      activityName: node.name,
      kind: signing.countersign && !isQuestion(node) ? 'countersign' : node.taskKind,
      decides: signing.decides,
      ...(!signing.decides && isRefusable(topology, { node, signing, signer }) && { refusable: true }),
      ...(refusal && { refusal: refusal.summary }),
      ...(verdicts.length > 0 && { verdicts }),
      title: text(node.title),
      details: [notice, node.details && text(node.details)].filter(Boolean).join('\n\n') || undefined,
      ...(node.files && { files: [shown(node.files, scope)].flat(2).filter(isFileRecord) }),
      users: [...signer.users],
      roles: [...signer.roles],
      barred: barredFrom(machine, signing, signer),
      ...(signing.countersign && {
        signers: [signer, ...later].map(({ users, roles, memberOf }) => ({ users, roles, memberOf })),
      }),
      fields,
      ...(Object.keys(values).length > 0 && { values }),
      dueAt: signing.dueAt,
    };
  });
}

/** Opening the task has evaluated this. If it fails now, after a correction, the task must still be listed. */
function shown(expression: Expression, scope: Scope): unknown {
  try {
    return evaluateLeniently(expression, { ...scope, budget: undefined });
  } catch (error) {
    if (!scope.fields) throw error;
    return textOf(expression);
  }
}

/** What to supply at a task: its form, and the unset variables that are read before the next task opens. */
function fieldsOf(topology: Topology, node: TaskNode, names: Values): Fields {
  const quorum = node.countersign?.quorum;
  const counted = [quorum?.kind === 'condition' ? quorum.condition : [], node.refusedWhen ?? []].flat();
  const fields = withNeeded(node.form, topology, node.id, [...Object.keys(names), ...COUNTERS], counted);
  return filterValues(fields, (_, name) => !DECISION_NAMES.includes(name));
}

/** A form, and beside it a field for each variable that is not `known` and is read on the way on from a node. */
export function withNeeded(
  form: Fields,
  topology: Topology,
  from: string,
  known: string[],
  also: Expression[] = [],
): Fields {
  const next = [...topology.withinReach(topology.onward(from))].map((id) => topology.node(id));
  const passed = [from, ...next.map(({ id }) => id).filter((id) => topology.passesThrough(id))];
  const conditions = passed.flatMap((id) => topology.outgoing(id)).flatMap((flow) => flow.condition ?? []);
  const read = [...also, ...conditions, ...next.flatMap((node) => readOnEntry(topology, node))];
  const given = new Set([...known, ...Object.keys(form), ...next.flatMap(providedBy)]);
  const needs = read.flatMap((expression) =>
    unsetNames(expression, {}).map((name) => ({ name, expression })),
  );
  const lists = next
    .map(itemsOf)
    .filter((items) => !items?.counted)
    .map((items) => items?.source);
  const fields = { ...form };
  for (const [name, readers] of groupBy(
    needs.filter((need) => !given.has(need.name)),
    (need) => need.name,
  )) {
    const uses = readers.map(({ expression }) =>
      lists.includes(expression) ? 'a step repeats over it, as a list' : textOf(expression),
    );
    fields[name] = { type: 'any', description: `Not set yet, and read next: ${unique(uses).join('; ')}` };
  }
  return fields;
}

function itemsOf(node: Node): Items | undefined {
  return node.each?.items ?? (node.kind === 'task' ? node.countersign?.items : undefined);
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
  if (node.kind === 'agent') read.push(node.instructions, node.prompt);
  if (node.kind === 'set') read.push(...Object.values(node.output ?? {}));
  if (node.kind === 'child') read.push(node.processCode);
  return read.flatMap((expression) => expression ?? []);
}

/** The names that a node defines itself, so that nobody needs to supply them. */
function providedBy(node: Node): string[] {
  const items = itemsOf(node);
  const outputs = node.kind === 'set' ? Object.keys(node.output ?? {}) : [];
  return [...outputs, ...Object.keys(node.input ?? {}), ...(items ? ['loopCounter', items.as ?? ''] : [])];
}
