import { isDeepStrictEqual } from 'node:util';
import { readsOf } from '../../../expressions/expression.js';
import { DECISION_NAMES, isRouted } from '../../flow/choices.js';
import { START } from '../../model/graph.js';
import type { Node, TaskNode } from '../../model/node.js';
import { hasTask } from '../../model/node.js';
import { closure, perGraph, type Topology } from '../../model/topology.js';

// What the model alone says of a task: whether it can be a decision, and whether it is the starter's.

/** The model gives the task to the starter, and to nobody else. */
export function isAssignedToStarter({ graph }: Topology, { task }: Node): boolean {
  const by = task?.by;
  if (!by || by.manager || by.roles.length > 0) return false;
  return by.users.every((user) => 'source' in user && graph.initiators.includes(user.source));
}

/** Whether a node is a decision, unless it turns out to be the request or a notice. */
export function mayDecide(topology: Topology, node: Node): boolean {
  const { task } = node;
  if (!task || task.confirmsCall) return false;
  if (task.isApproval) return true;
  return task.decides ?? (!!task.isGeneric && !isAssignedToStarter(topology, node));
}

/** The variables into which a step's own output copies its decision. */
export function copiesOfDecision({ output = {} }: Node): string[] {
  return Object.entries(output)
    .filter(([, value]) => readsOf(value).names.some((name) => DECISION_NAMES.includes(name)))
    .map(([name]) => name);
}

/** Whether the diagram or the bind file routes on a step's own decision. */
export function routesOnDecision(topology: Topology, node: Node): boolean {
  return isRouted(topology, node.id, copiesOfDecision(node)) || !!node.task?.refusedWhen;
}

/** Whether a step may be the first at which a person acts on a request, so that no later task is the request. */
export function mayAskFirst({ child, task }: Node): boolean {
  return !!child || !!task?.isGeneric;
}

/**
 * The task that has the place of a request: it is the first human step, every run passes it, and nothing routes on
 * its decision. Whether it is one depends also on whom it names, and on what can follow it.
 */
export const openingTask = perGraph((topology): TaskNode | undefined => {
  const before = closure([START], (id) => (mayAskFirst(topology.node(id)) ? [] : topology.following(id)));
  const nodes = [...before].map((id) => topology.node(id));
  const [first, second] = nodes.filter(mayAskFirst);
  const canEndFirst = nodes.some((node) => !mayAskFirst(node) && topology.following(node.id).length === 0);
  if (!hasTask(first) || second || canEndFirst) return undefined;
  const isVote = first.task.countersign && !first.task.starterFirst;
  return isVote || first.task.decides || first.task.overrules || routesOnDecision(topology, first)
    ? undefined
    : first;
});

/** Whether a task names its one assignee as the request does. */
export function sharesAssignee({ task }: Node, request: TaskNode): boolean {
  const by = task?.by;
  return (
    !!by &&
    by.users.length > 0 &&
    isDeepStrictEqual(by.users, request.task.by?.users) &&
    by.roles.length === 0
  );
}
