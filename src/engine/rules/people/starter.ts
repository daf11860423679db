import { SignoffError } from '../../../base/errors.js';
import { quote } from '../../../base/wording.js';
import type { Callables, Machine } from '../../model/machine.js';
import type { Node, TaskNode } from '../../model/node.js';
import { incidentsOf, type Signer, type Signing, type Visit } from '../../model/state.js';
import { isForm } from '../../model/task.js';
import { standingRefusals } from '../../model/token.js';
import type { Topology } from '../../model/topology.js';
import { isAssignedToStarter, mayDecide, openingTask, sharesAssignee } from '../decisions/deciding-tasks.js';
import { refusalsAppealedAt } from '../refusals/refusals.js';
import { beforeDecision, containsWrite } from '../step-effects.js';

// Nobody approves their own request: which tasks of a run are the starter's own, which decide, and who is left out.

export type NamedPeople = Pick<Signer, 'users' | 'roles'>;

/** The task that is the request of a top-level run, if it turns out to name nobody but the starter. */
export function requestIn(callables: Callables, topology: Topology): TaskNode | undefined {
  const task = openingTask(topology);
  if (!task) return undefined;
  const decides = (inside: Topology, node: Node): boolean =>
    node !== task && mayDecide(inside, node) && !(inside === topology && sharesAssignee(node, task));
  return containsWrite(callables, beforeDecision(callables, topology, [task.id], decides)) ? undefined : task;
}

/** The request that the starter has made in this run, if they have made one. */
export function requestMade({ topology, state }: Machine): TaskNode | undefined {
  const task = openingTask(topology);
  return state.visits.some(({ node, signing }) => node === task?.id && signing?.own) ? task : undefined;
}

/** Whether a task is the starter's own. `named` gives those whom it names in this run, if it names anyone. */
export function isStartersTask(
  machine: Machine,
  node: TaskNode,
  named: () => NamedPeople | undefined,
): boolean {
  const { topology, context, state } = machine;
  if (isAssignedToStarter(topology, node)) return true;
  const namesStarter = ({ users, roles }: NamedPeople): boolean =>
    roles.length === 0 && users.length === 1 && users[0] === state.run.startedBy;
  if (state.run.depth > 0 || node.task.decides) return false;
  if (node === openingTask(topology)) {
    const people = node.task.starterFirst ? undefined : named();
    return (!people || namesStarter(people)) && requestIn(context, topology) === node;
  }
  const request = requestMade(machine);
  const people = request && !node.task.countersign && sharesAssignee(node, request) && named();
  return !!people && namesStarter(people);
}

/** What kind of step a visit is, which is settled when it opens. */
export function signingRulesOf(machine: Machine, visit: Visit, node: TaskNode, own: boolean): SigningRules {
  const decides = !!node.task.isApproval || (!own ? isDecision(machine, visit, node) : !!node.task.decides);
  const allowsSelf = own || node.task.allowSelf || node.task.by?.starter;
  return {
    decides,
    barsStarter: !allowsSelf && (decides || isForm(node.task)),
    ...(decides && !node.optional && !node.task.confirmsCall && { binds: true }),
    ...(own && { own }),
  };
}

type SigningRules = Pick<Signing, 'decides' | 'barsStarter' | 'binds' | 'own'>;

/** Under a refusal a task is a notice, unless it is an appeal, or is itself being asked again. */
function isDecision(machine: Machine, { token }: Visit, node: TaskNode): boolean {
  if (!mayDecide(machine.topology, node)) return false;
  const isAskedAgain = token.refusals?.some(
    (refusal) => refusal.node === node.id && refusal.status === 'reopened',
  );
  return (
    standingRefusals(token).length === 0 ||
    !!isAskedAgain ||
    !!node.task.overrules ||
    refusalsAppealedAt(machine, node, token).length > 0
  );
}

/** Whether the starter may not take a seat. From a form they are kept only where they would come by a role. */
export function excludesStarter(
  { state }: Machine,
  signing: Pick<Signing, 'decides' | 'barsStarter'>,
  signer: NamedPeople,
): boolean {
  const byRoleOnly = signer.roles.length > 0 && !signer.users.includes(state.run.startedBy);
  return signing.barsStarter && (signing.decides || byRoleOnly);
}

export function notOwnRequest(userId: string, where = ''): SignoffError {
  const message = `${where}${quote(userId)} started this run, and nobody approves their own request. Name someone else.`;
  return new SignoffError('forbidden', message);
}

/** A run whose first decision only its starter could make is not begun. */
export function assertSomeoneElseDecides({ state }: Machine): void {
  const incident = incidentsOf(state).find(({ code }) => code === 'self_approval');
  if (incident && state.run.depth === 0)
    throw new SignoffError('self_approval', incident.message, { activityId: incident.node });
}
