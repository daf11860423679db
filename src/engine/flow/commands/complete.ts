import { isDeepStrictEqual } from 'node:util';
import { SignoffError } from '../../../base/errors.js';
import { filterValues, own, unique, type Values } from '../../../base/values.js';
import { mapFiles } from '../../../schema/file-fields.js';
import { noteAgreement } from '../../history/lineage.js';
import type { CommandOf } from '../../model/commands.js';
import type { Shown } from '../../model/events.js';
import type { Decision } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import { inputOf, type Vote } from '../../model/state.js';
import { isForm } from '../../model/task.js';
import type { Token } from '../../model/token.js';
import {
  type Answer,
  keepNoes,
  readDecision,
  statedDecision,
  verdictsAt,
} from '../../rules/decisions/answers.js';
import { routesOnDecision } from '../../rules/decisions/deciding-tasks.js';
import { tasksAt } from '../../rules/people/open-tasks.js';
import { countVotes } from '../../rules/people/quorum.js';
import { heldTask, openTasksInTurn, recordAction, type TaskContext } from '../../rules/people/signers.js';
import { checkStaffing } from '../../rules/people/staffing.js';
import { agree, refuse, submit, unrouted } from '../../rules/refusals/refusals.js';
import { assertMayChange } from '../../rules/values/agreed-values.js';
import { returnedNames } from '../../rules/values/call-results.js';
import { noteChanges } from '../../rules/values/changes.js';
import { DECISION_NAMES } from '../choices.js';
import { variablesAt } from '../item-variables.js';
import { assertDeclared, assertFilled, assertFits, readForm, setVariables } from '../variables.js';
import { readAnswer } from './answer.js';
import { takeDirections } from './next-steps.js';

type Completing = Omit<CommandOf<'complete'>, 'type'>;

export function complete(machine: Machine, command: CommandOf<'complete'>): void {
  const place = heldTask(machine, command.task, command.actor);
  const { visit, node, signing, signer } = place;
  const [shown, before] = [shownAt(machine, place), { ...variablesAt(machine, visit) }];
  const vote = node.task.isQuestion
    ? answerQuestion(machine, place, command)
    : fillForm(machine, place, command);
  signer.vote = vote;
  takeDirections(machine, command, [node.id], visit);
  visit.actedBy = vote.userId;
  const isChanged = (value: unknown, name: string): boolean => !isDeepStrictEqual(own(before, name), value);
  const changed = isForm(node.task)
    ? (vote.values ?? {})
    : filterValues(variablesAt(machine, visit), isChanged);
  const action = vote.decision === 'agreed' && !signing.decides ? 'submitted' : vote.decision;
  if (action === 'agreed') noteAgreement(machine, visit, vote.at);
  recordAction(machine, place, action, {
    ...command,
    comment: vote.comment,
    shown: { ...shown, changed },
  });

  const outcome = countVotes(machine, place, vote.decision);
  if (outcome) {
    keepNoes(machine, place, outcome);
    machine.finish(visit, tokenAfter(machine, place, outcome));
  } else {
    openTasksInTurn(machine, node, signing);
    checkStaffing(machine, place);
  }
}

/** Where steps share no variables, a person is shown the run's input, and whatever the title and details say. */
function shownAt(machine: Machine, { visit, node, signer, task }: TaskContext): Omit<Shown, 'changed'> {
  const { parameters } = machine.topology.graph;
  const { sharesVariables } = machine.semantics;
  const {
    title = '',
    details,
    files = [],
  } = tasksAt(machine, visit).find(({ number }) => number === task) ?? {};
  const names = Object.entries({ ...variablesAt(machine, visit), ...signer.locals }).sort(([a], [b]) =>
    a < b ? -1 : 1,
  );
  const returned = returnedNames(machine.topology, machine.state).filter(
    (name) => !own(node.task.form, name),
  );
  const values = sharesVariables
    ? Object.fromEntries(names.filter(([name]) => !returned.includes(name)))
    : inputOf(parameters, machine.variables);
  const ids = files.map(({ id }) => id);
  mapFiles({ ...parameters, ...(sharesVariables && node.task.form) }, values, (file) =>
    ids.push(Object(file).id),
  );
  return { title, details, values, files: unique(ids.filter(Boolean)) };
}

function answerQuestion(machine: Machine, place: TaskContext, command: Completing): Vote {
  const { node } = place;
  const isApprove = !!node.task.isApproval;
  const stated = statedDecision(
    machine,
    node,
    command.decision,
    isApprove && command.decision ? command.variables : {},
  );
  const { decision } = readDecision(machine, place, stated, {});
  const values = readAnswer(machine, place, command, decision);
  const comment = command.comment ?? (isApprove ? values.comment : undefined);
  const said = comment ? { comment: String(comment) } : {};
  return {
    userId: command.actor.userId,
    decision,
    at: machine.nextNumber(),
    falseFields: [],
    values,
    ...said,
  };
}

function fillForm(machine: Machine, place: TaskContext, command: Completing): Vote {
  const { visit, node } = place;
  const vote = takeVariables(machine, place, command, (stated, given) =>
    readDecision(machine, place, stated, given),
  );
  if (vote.decision === 'agreed') {
    assertFilled(node.task.form, {
      ...variablesAt(machine, visit),
      ...machine.scopeAt(visit, { decision: 'agreed' }).names,
    });
    assertFits(node.task.form, variablesAt(machine, visit));
  }
  return vote;
}

/** The vote that a preview takes for given: an agreement, unless the caller has said otherwise. */
export function assumedVote(machine: Machine, place: TaskContext, command: Completing): Vote {
  const { actor, decision = 'agreed', variables } = command;
  if (place.node.task.isQuestion)
    return { userId: actor.userId, decision, at: machine.nextNumber(), falseFields: [], values: variables };
  return takeVariables(machine, place, command, (stated, given) => {
    try {
      return readDecision(machine, place, stated, given);
    } catch (error) {
      if (error instanceof SignoffError) return { decision: stated ?? 'agreed' };
      throw error;
    }
  });
}

/** Writes what a task may write. */
function takeVariables(
  machine: Machine,
  place: TaskContext,
  { actor: { userId }, decision, variables = {}, comment }: Completing,
  decide: (stated: Decision | undefined, given: Values) => Answer,
): Vote {
  const { visit, node, signing } = place;
  const { exposesDecision } = machine.semantics;
  const stated = exposesDecision ? statedDecision(machine, node, decision, variables) : decision;
  const isVariable = (_: unknown, name: string): boolean =>
    !exposesDecision || !DECISION_NAMES.includes(name);
  assertNothingPreset(machine, place, userId, filterValues(variables, isVariable));
  const values = filterValues(
    readForm(machine, node.task.form, filterValues(variables, isVariable), variablesAt(machine, visit)),
    isVariable,
  );
  // A default is not something that a person has said.
  const given = filterValues(values, (_, name) => (own(variables, name) ?? null) !== null);
  const answer = decide(stated, given);
  const verdicts = verdictsAt(machine, node, signing);
  assertMayChange(machine, { visit, userId, form: node.task.form, verdicts }, values);
  noteChanges(
    machine,
    filterValues(values, (_, name) => !verdicts.includes(name)),
    { visit: visit.id, userId },
  );
  setVariables(machine, values, visit, userId, signing.decides ? verdicts : []);
  const said = filterValues(given, (_, name) => verdicts.includes(name));
  return {
    userId,
    ...answer,
    at: machine.nextNumber(),
    falseFields: Object.keys(node.task.form).filter((name) => String(own(given, name)) === 'false'),
    ...(Object.keys(said).length > 0 && { verdicts: said }),
    ...(comment && { comment }),
  };
}

/** What the starter could not give to a start, they cannot give to a task that does not ask for it. */
function assertNothingPreset(
  machine: Machine,
  { visit, task }: TaskContext,
  userId: string,
  given: Values,
): void {
  const { declared, parameters } = machine.topology.graph;
  if (!declared || userId !== machine.state.run.startedBy) return;
  const { fields } = tasksAt(machine, visit).find(({ number }) => number === task) ?? {};
  const fresh = filterValues(
    given,
    (_, name) => !machine.semantics.sharesVariables || !(name in machine.variables),
  );
  assertDeclared({ ...parameters, ...fields }, fresh);
}

/** The token that leaves a step whose people have come to an outcome. */
export function tokenAfter(
  machine: Machine,
  { visit, node, signing }: TaskContext,
  outcome: Decision,
): Token {
  const votes = signing.signers.flatMap(({ vote }) => (vote?.decision === outcome ? [vote] : []));
  const by = votes.map(({ userId }) => userId);
  if (outcome === 'agreed' && signing.decides) return agree(machine, visit, by);
  if (outcome === 'agreed') {
    const byStarter = by.includes(machine.state.run.startedBy);
    return submit(visit, { byStarter, isRouted: routesOnDecision(machine.topology, node) });
  }
  const [first] = votes.toSorted((a, b) => a.at - b.at);
  const summary = {
    activityId: node.id,
    ...(first && { by: first.userId }),
    ...(first?.comment && { comment: first.comment }),
  };
  const noes = votes
    .filter(({ byVerdict }) => byVerdict)
    .flatMap(({ verdicts = {} }) => Object.keys(verdicts));
  const fields = unique([...votes.flatMap(({ falseFields }) => falseFields), ...noes]);
  const token = refuse(
    machine,
    visit,
    visit.token,
    summary,
    (votes.find(({ byVerdict }) => byVerdict) ?? first)?.verdicts,
  );
  return unrouted(token, node, { fields, ...(noes.length > 0 && { byVerdict: true }) });
}
