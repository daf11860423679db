import { dominatorsOf } from '../../model/dominators.js';
import { hasTask, type Node, type TaskNode } from '../../model/node.js';
import { closure, perGraph, type Topology } from '../../model/topology.js';
import { mayDecide, routesOnDecision } from '../decisions/deciding-tasks.js';
import { flowsFor, possibleVerdictValues } from '../decisions/verdicts.js';

// What can lift a refusal: an appeal, or a loop back to the refused step.

/** For each appeal, the steps whose refusals it can lift, or `any` for whichever refusal led to it. */
export type Appeals = Map<string, Set<string> | 'any'>;

/**
 * The tasks that may be appeals. `reachabilityOf` then drops those without `overrules` that an agreement can reach
 * too.
 */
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
  // An appeal against a refused appeal also covers the refusals that the first appeal was against.
  for (const [id, first] of named) {
    if (stated.has(id) || !mayDecide(topology, topology.node(id))) continue;
    const steps = closure(first, contestedAt);
    appeals.set(id, [...steps].some((step) => stated.get(step) === 'any') ? 'any' : steps);
  }
  return appeals;
});

/** The node itself or, for the gateway of an `if`, the step that it guards. */
export function stepAt(topology: Topology, id: string): Node {
  const node = topology.node(id);
  return node.guards ? topology.node(node.guards) : node;
}

/**
 * Whether the graph routes a task's own decision. A task whose "no" only leads to another decision, such as
 * "Clarify the invoice", does not count.
 */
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

/** The first human tasks after a boundary event. */
export function tasksAfter(topology: Topology, boundary: Node): TaskNode[] {
  const isHuman = (node: Node): boolean => !!node.task?.isGeneric;
  const reached = closure([boundary.id], (id) => (isHuman(topology.node(id)) ? [] : topology.onward(id)));
  return [...reached]
    .map((id) => topology.node(id))
    .filter(hasTask)
    .filter(isHuman);
}

/**
 * The escalations of a step: tasks that name their people, follow its interrupting boundary event, and lead to the
 * same next step.
 */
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

/**
 * Whether an appeal can lift the refusal of a step. Inside a sub-process it lifts only refusals made there, unless
 * it has `overrules`.
 */
export function isAgainst(topology: Topology, appeals: Appeals, appeal: Node, refused: string): boolean {
  const steps = appeals.get(appeal.id);
  const around = topology.enclosing(refused);
  const isStated = !!appeal.task?.overrules;
  if (!steps || (!isStated && appeal.parent !== undefined && !around.includes(appeal.parent))) return false;
  return steps === 'any' || around.some((id) => steps.has(id));
}

/**
 * Whether reaching a node asks for a refused step again: it is that step, or lies on every path to it. A gateway
 * could send the same request around the step, so it counts only after the starter has `reworked` the request. The
 * exceptions are a parallel fork, a `switch`, and the `if` of another step.
 */
export function reopens(topology: Topology, node: Node, refused: string, reworked: boolean): boolean {
  if (!dominatorsOf(topology, refused).has(node.id)) return false;
  if (!node.onlyRoutes || node.yields || reworked) return true;
  return node.guards ? node.guards !== refused : node.split === 'parallel' && topology.isFork(node);
}
