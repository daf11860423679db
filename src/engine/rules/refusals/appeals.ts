import { dominatorsOf } from '../../model/dominators.js';
import type { Node, TaskNode } from '../../model/node.js';
import { hasTask } from '../../model/node.js';
import { closure, perGraph, type Topology } from '../../model/topology.js';
import { mayDecide, routesOnDecision } from '../decisions/deciding-tasks.js';
import { flowsFor, possibleVerdictValues } from '../decisions/verdicts.js';

// What in a model can lift a refusal: an appeal, or coming round to the refused step again.

/** For each appeal, the steps whose refusal it can lift, or `any` for whichever led to it. */
export type Appeals = Map<string, Set<string> | 'any'>;

/** The tasks that are appeals if they say so, or if only a refusal leads to them. */
export const possibleAppeals = perGraph((topology): Appeals => {
  const named = new Map<string, string[]>();
  const name = (appeal: string, step: string): void => {
    named.set(appeal, [...(named.get(appeal) ?? []), step]);
  };
  for (const { from, to, decision } of topology.graph.flows) {
    const [source, target] = [topology.node(from), stepAt(topology, to)];
    const interrupted = source.boundary?.interrupting && source.boundary.host;
    if (target.task?.isApproval) {
      if (interrupted || decision === 'refused')
        name(target.id, interrupted ? stepAt(topology, interrupted).id : from);
    } else if (interrupted) {
      for (const task of escalationTasks(topology, source, interrupted)) name(task.id, interrupted);
    }
  }
  const appeals: Appeals = new Map();
  for (const node of topology.tasks) {
    const { id } = node;
    const { overrules, isApproval } = node.task;
    if (!mayDecide(topology, node)) continue;
    if (Array.isArray(overrules)) appeals.set(id, new Set(overrules));
    else if (overrules || (!isApproval && hasOwnRoute(topology, node))) appeals.set(id, 'any');
  }
  const stated = new Map(appeals);
  const contestedAt = (step: string): Iterable<string> => {
    const steps = stated.get(step);
    return steps && steps !== 'any' ? steps : (named.get(step) ?? []);
  };
  // An appeal against an appeal is one against what that was to overrule.
  for (const [id, first] of named) {
    if (stated.has(id) || !mayDecide(topology, topology.node(id))) continue;
    const steps = closure(first, contestedAt);
    appeals.set(id, [...steps].some((step) => stated.get(step) === 'any') ? 'any' : steps);
  }
  return appeals;
});

/** The step that a node is, or that it is the `if` of. */
export function stepAt(topology: Topology, id: string): Node {
  const node = topology.node(id);
  return node.guards ? topology.node(node.guards) : node;
}

/** A task whose "no" is to put the matter before a decision again, such as "Clarify the invoice", decides nothing. */
function hasOwnRoute(topology: Topology, task: TaskNode): boolean {
  const flows = (possibleVerdictValues(topology, task.id)?.no ?? []).flatMap((no) =>
    flowsFor(topology, task, no),
  );
  const next = [...topology.ahead(flows.map(({ to }) => to))].map((id) => topology.node(id));
  const resubmits = next.some((node) => mayDecide(topology, node) && routesOnVerdict(topology, node));
  return routesOnDecision(topology, task) || (flows.length > 0 && !resubmits);
}

function routesOnVerdict(topology: Topology, node: Node): boolean {
  return routesOnDecision(topology, node) || !!possibleVerdictValues(topology, node.id);
}

/** The first human tasks on the path of a boundary. */
export function tasksAfter(topology: Topology, boundary: Node): TaskNode[] {
  const isHuman = (node: Node): boolean => !!node.task?.isGeneric;
  const reached = closure([boundary.id], (id) => (isHuman(topology.node(id)) ? [] : topology.onward(id)));
  return [...reached]
    .map((id) => topology.node(id))
    .filter(hasTask)
    .filter(isHuman);
}

/** The tasks that name their people, follow the event that cuts a step short, and go on where that step would. */
function escalationTasks(topology: Topology, boundary: Node, host: string): TaskNode[] {
  const destinations = destinationsOf(topology, host);
  return tasksAfter(topology, boundary).filter(
    (node) =>
      node.task.by &&
      node.id !== host &&
      destinationsOf(topology, node.id).some((id) => destinations.includes(id)),
  );
}

/** Where a step's flows lead, past gateways that only merge. */
function destinationsOf(topology: Topology, step: string): string[] {
  const merges = (id: string): boolean =>
    topology.passesThrough(id) && topology.onward(id).length === 1 && !topology.joinOf(id);
  const reached = closure(topology.onward(step), (id) => (merges(id) ? topology.onward(id) : []));
  return [...reached].filter((id) => !merges(id));
}

/** Whether an appeal is one against a step. From inside a scope it lifts no refusal from outside, unless it says so. */
export function isAgainst(topology: Topology, appeals: Appeals, appeal: Node, refused: string): boolean {
  const steps = appeals.get(appeal.id);
  const around = topology.enclosing(refused);
  const isStated = !!appeal.task?.overrules;
  if (!steps || (!isStated && appeal.parent !== undefined && !around.includes(appeal.parent))) return false;
  return steps === 'any' || around.some((id) => steps.has(id));
}

/**
 * Whether opening a node puts a refused step before people afresh: it is that step, or lies on every way to it. A
 * gateway alone could send the same request past the step, so it counts only once the starter has `reworked` that.
 */
export function reopens(topology: Topology, node: Node, refused: string, reworked: boolean): boolean {
  if (!dominatorsOf(topology, refused).has(node.id)) return false;
  if (!node.onlyRoutes || node.yields || reworked) return true;
  return node.guards ? node.guards !== refused : node.split === 'parallel' && topology.isFork(node);
}
