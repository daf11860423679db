import { isDeepStrictEqual } from 'node:util';
import { SignoffError } from '../../../base/errors.js';
import { own, type Values } from '../../../base/values.js';
import { quoteAll } from '../../../base/wording.js';
import { readsOf } from '../../../expressions/expression.js';
import type { Fields } from '../../../schema/fields.js';
import { lastUpdate } from '../../flow/variables.js';
import { agreedAt, mayHaveAgreed } from '../../history/lineage.js';
import { RESUBMIT } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import type { Node, TaskNode } from '../../model/node.js';
import { ROOT, type Visit } from '../../model/state.js';
import { isAssignedToStarter } from '../decisions/deciding-tasks.js';
import { hasEditableField } from '../decisions/verdicts.js';
import { requestMade } from '../people/starter.js';
import { describeValue } from './call-results.js';
import { willAskAgain } from './resubmitting.js';

// Who may change a variable, especially one that had a value when someone agreed.

export interface Changer {
  visit: Visit;
  userId: string;
  form: Fields;
  verdicts: string[];
}

export function changedNames(machine: Machine, values: Values): string[] {
  return Object.keys(values).filter((name) => !isDeepStrictEqual(own(machine.variables, name), values[name]));
}

/**
 * Whether a step could set a variable if nobody had agreed: it is unset, editable on the form, or was last set by
 * this step.
 */
export function isWritable(machine: Machine, visit: Visit, form: Fields, name: string): boolean {
  const field = own(form, name);
  if (field && visit.node !== RESUBMIT) return !field.readOnly;
  const last = lastUpdate(machine, name);
  return !last || last.node === visit.node;
}

function isAgreed(machine: Machine, name: string, { visit, userId }: Changer): boolean {
  const last = lastUpdate(machine, name);
  if (!last) return false;
  if (machine.state.agreedAbove && cameFromParent(machine, name)) return true;
  if (!mayHaveAgreed(machine, visit, last.since)) return false;
  // At a task, a person's own agreement does not stop them changing the value. For a message, every agreement counts.
  return machine.history().some((other) => agreedAt(other, visit.signing && userId) > last.since);
}

/** Whoever does the starter's own task counts as the starter. */
export function speaksForStarter({ state }: Machine, { signing }: Visit, userId: string): boolean {
  return userId === state.run.startedBy || (!!signing?.own && !signing.decides);
}

/**
 * Whether a variable is unset and the starter or a message may not fill it in: it is on someone else's form, or
 * people agreed while it was blank.
 */
export function isLeftBlank(machine: Machine, name: string): boolean {
  const { topology, state } = machine;
  const { parameters, declared } = topology.graph;
  if (lastUpdate(machine, name)) return false;
  const agreed = Object.keys(state.agreed ?? {}).map((id) => topology.node(id));
  if (own(parameters, name)) return agreed.length > 0;
  const request = requestMade(machine);
  const isAskedOfOthers = (task: TaskNode): boolean =>
    hasEditableField(task, name) &&
    task !== request &&
    !isAssignedToStarter(topology, task) &&
    (!!declared || machine.history().some(({ node }) => node === task.id));
  return agreed.some((step) => showsVariable(step, name)) || topology.tasks.some(isAskedOfOthers);
}

/** Whether a task's title, details or files read a variable. */
export function showsVariable({ task }: Node, name: string): boolean {
  const texts = task ? [task.title, task.details ?? [], task.files ?? []].flat() : [];
  return readsOf({ kind: 'list', items: texts }).names.includes(name);
}

function mayChange(machine: Machine, changer: Changer, name: string): boolean {
  const { visit, userId, form, verdicts } = changer;
  const isStarter = speaksForStarter(machine, visit, userId);
  const writable = isWritable(machine, visit, form, name);
  if (verdicts.includes(name) || (writable && own(form, name) && !isStarter)) return true;
  if ((isStarter || !visit.signing) && !own(form, name) && isLeftBlank(machine, name))
    return willAskAgain(machine, visit, userId);
  // The approvers here would see one value, and the parent would act on another.
  if (machine.state.keptAbove?.includes(name) && cameFromParent(machine, name)) return false;
  if (writable && !isAgreed(machine, name, changer)) return true;
  return (writable || isStarter) && willAskAgain(machine, visit, userId) && !cameFromParent(machine, name);
}

export function assertMayChange(machine: Machine, changer: Changer, values: Values): void {
  const locked = changedNames(machine, values).filter((name) => !mayChange(machine, changer, name));
  if (locked.length === 0) return;
  const current = locked
    .map(
      (name) =>
        `${name} is ${lastUpdate(machine, name) ? describeValue(machine, name, own(machine.variables, name)) : 'left blank'}`,
    )
    .join(', ');
  const remedy = locked.some((name) => cameFromParent(machine, name))
    ? FROM_PARENT
    : 'Or use reject_process, so that the starter can resubmit with a new value.';
  throw new SignoffError(
    'forbidden',
    `${machine.label(changer.visit.node)} may not change ${quoteAll(locked)} (${current}). Leave it out. ${remedy}`,
    { variables: locked },
  );
}

const FROM_PARENT =
  'It comes from the run that called this one: to change it, cancel that run and start it again.';

/**
 * An administrator's correction asks everyone who agreed again. A child run cannot ask its parent's approvers, so
 * there it is forbidden.
 */
export function assertMayCorrect(machine: Machine, values: Values): void {
  const above = machine.state.agreedAbove ? changedNames(machine, values) : [];
  const locked = above.filter((name) => cameFromParent(machine, name));
  if (locked.length === 0) return;
  const message = `${quoteAll(locked)} has been agreed, and cannot be changed here. ${FROM_PARENT}`;
  throw new SignoffError('forbidden', message, { variables: locked });
}

/**
 * Whether a variable is part of a child run's input. That may have been approved in the parent, which going back in
 * the child does not undo.
 */
function cameFromParent(machine: Machine, name: string): boolean {
  const { run, updates } = machine.state;
  if (run.depth === 0) return false;
  machine.assertWhole();
  return updates.some((entry) => entry.name === name && entry.visit === ROOT && entry.since === 0);
}
