import type { Place } from '../base/problems.js';
import { mapValues } from '../base/values.js';
import type { Countersign, Mapping, Node, NodeBase, TaskNode } from '../engine/model/graph.js';
import { type Expression, literal } from '../expressions/expression.js';
import { agentNode } from './agent.js';
import { assignmentAt, overrulesOf, quorumOf } from './assignment.js';
import type { Question, Step, StepResolver, Verbs } from './step.js';
import { checkFields, mappingAt, scheduleAt, valueAt, warnOfSpelling } from './values.js';

/** One step, while its verb is compiled. */
export interface Compiling {
  step: Step;
  base: NodeBase;
  place: Place;
  reach: StepResolver;
  /** Notes an expression, whose names are checked once the whole graph is known. */
  reads<T extends Expression>(expression: T, place: Place): T;
  /** Compiles a branch, and returns the id of its first node. */
  branch(name: string, steps: Step[]): string;
}

export interface Compiled {
  node: Node;
  /** The keys of its result, where they are known. */
  returns?: string[];
}

interface Verb<Given> {
  /** The keys that a step may have beside this verb, other than `id`, `title`, `if` and `catch`. */
  keys: (keyof Step)[];
  compile(given: Given, compiling: Compiling): Compiled;
}

const FLOWING: (keyof Step)[] = ['next', 'each'];
const DECIDED: (keyof Step)[] = [...FLOWING, 'timeout', 'refused', 'optional'];
const WRITING: (keyof Step)[] = ['retry', 'evenIfRefused', 'harmless', 'repeat'];
const CALLING: (keyof Step)[] = [...WRITING, 'idempotent', 'failsWith'];

export const VERBS: { [Name in keyof Verbs]: Verb<Verbs[Name]> } = {
  set: { keys: FLOWING, compile: set },
  call: { keys: [...DECIDED, ...CALLING, 'with'], compile: call },
  ask: { keys: [...DECIDED, 'allowSelf'], compile: (given, compiling) => task('ask', given, compiling) },
  approve: {
    keys: [...DECIDED, 'allowSelf', 'overrules'],
    compile: (given, compiling) => task('approve', given, compiling),
  },
  // Its cases are flows, which are laid with all the others.
  switch: {
    keys: [],
    compile: (_, { base }) => ({ node: { ...base, kind: 'gateway', split: 'exclusive' }, returns: ['next'] }),
  },
  parallel: { keys: DECIDED, compile: parallel },
  wait: { keys: [...FLOWING, 'timeout'], compile: wait },
  process: { keys: [...DECIDED, ...WRITING, 'with'], compile: awaitProcess },
  agent: { keys: [...FLOWING, ...CALLING, 'timeout', 'allowSelf'], compile: agent },
  fail: { keys: [], compile: fail },
};

function mapping(values: Step['with'], place: Place, { reads }: Compiling): Mapping {
  return reads({ kind: 'map', entries: mappingAt(values, place) }, place).entries;
}

function set(values: Verbs['set'], compiling: Compiling): Compiled {
  warnOfSpelling(values, compiling.place.at('set'));
  const entries = mapping(values, compiling.place.at('set'), compiling);
  return {
    node: { ...compiling.base, kind: 'set', value: { kind: 'map', entries } },
    returns: Object.keys(values),
  };
}

function child({ base, step }: Compiling, processCode: string, variables: Mapping, projectId?: string): Node {
  const passing = { variables, passAll: false, takeAll: false };
  return {
    ...base,
    kind: 'child',
    processCode: literal(processCode),
    projectId,
    ...passing,
    retry: step.retry,
  };
}

function call(name: string, compiling: Compiling): Compiled {
  const { step, base, place, reach } = compiling;
  const input = mapping(step.with, place.at('with'), compiling);
  const { operation = name, projectId, returns } = reach.callee(name, input, place) ?? {};
  for (const key of projectId ? (['idempotent', 'failsWith'] as const) : [])
    if (step[key])
      place.at(key).error(`A project is no other system. Give ${key} to the step that makes its call.`);
  if (projectId) return { node: child(compiling, operation, input, projectId), returns };
  for (const key of ['refused', 'optional'] as const)
    if (step[key]) place.at(key).error('An operation is never refused. Use catch for its failure.');
  return { node: { ...base, kind: 'call', operation, with: input, retry: step.retry ?? 0 }, returns };
}

function awaitProcess(code: string, compiling: Compiling): Compiled {
  const { step, place, reach } = compiling;
  const input = mapping(step.with, place.at('with'), compiling);
  reach.process(code, input, place);
  return {
    node: child(compiling, code, input),
    returns: ['processInstanceId', 'runId', 'status', 'variables'],
  };
}

function task(taskKind: 'ask' | 'approve', given: Question, compiling: Compiling): Compiled {
  const { step, base, reach, reads } = compiling;
  const place = compiling.place.at(taskKind);
  const value = (key: 'title' | 'details' | 'files'): Expression | undefined =>
    given[key] === undefined ? undefined : reads(valueAt(given[key], place.at(key)), place.at(key));
  const by = given.by ? assignmentAt(given.by, place.at('by')) : { users: [], roles: [], starter: true };
  if (!by)
    place
      .at('by')
      .error('by names nobody. Give user, users, role or manager, or leave it out for the caller.');
  if (!given.by && Number(given.quorum) > 1)
    place.at('quorum').error('The caller is one person. Name others under by.');
  for (const expression of [...(by?.users ?? []), ...(by?.roles ?? [])]) reads(expression, place.at('by'));
  reach.assignees(given.by, place.at('by'));
  const node: TaskNode = {
    ...base,
    kind: 'task',
    taskKind,
    title: value('title') ?? literal(base.name),
    details: value('details'),
    files: value('files'),
    form: checkFields(given.fields ?? {}, place.at('fields')),
    by,
    allowSelf: given.allowSelf ?? step.allowSelf,
    overrules: overrulesOf(step.overrules),
    countersign: countersignOf(given),
    due: given.due === undefined ? undefined : reads(scheduleAt(given.due, place.at('due')), place.at('due')),
  };
  return { node, returns: taskKind === 'ask' ? Object.keys(node.form) : ['approved', 'by', 'comment'] };
}

/** With a quorum of one, the first to act decides. */
function countersignOf({ quorum = 1, sequential = false }: Question): Countersign | undefined {
  return quorum === 1 && !sequential ? undefined : { sequential, quorum: quorumOf(quorum) };
}

function parallel(lists: Verbs['parallel'], { base, branch }: Compiling): Compiled {
  const entries = Object.entries(lists).map(([name, steps]) => branch(name, steps));
  const branches = mapValues(lists, (steps) => steps.map(({ id }) => id));
  return { node: { ...base, kind: 'scope', entries, branches }, returns: Object.keys(lists) };
}

function wait(duration: string, { base, place, reads }: Compiling): Compiled {
  const schedule = reads(scheduleAt(duration, place.at('wait')), place.at('wait'));
  return { node: { ...base, kind: 'catch', trigger: { type: 'timer', schedule } }, returns: [] };
}

function agent(given: Verbs['agent'], { step, base, place, reach, reads }: Compiling): Compiled {
  const node = { ...agentNode(given, base, step.retry, place.at('agent'), reads), allowSelf: step.allowSelf };
  reach.agent(node, place.at('agent'));
  reach.assignees(given.confirmBy, place.at('agent', 'confirmBy'));
  return { node, returns: node.returns ? Object.keys(node.returns) : ['text'] };
}

function fail({ errCode = 1, message }: Verbs['fail'], { base, place, reads }: Compiling): Compiled {
  const read = (value: unknown, key: string): Expression =>
    reads(valueAt(value, place.at('fail', key)), place.at('fail', key));
  if (errCode === 0) place.at('fail', 'errCode').error('An errCode of 0 means success. Give another.');
  const node: Node = {
    ...base,
    kind: 'fail',
    errCode: read(errCode, 'errCode'),
    message: read(message, 'message'),
  };
  return { node, returns: [] };
}
