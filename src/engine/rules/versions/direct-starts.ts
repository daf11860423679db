import { type ChildNode, type Graph, type Node, START, type TaskNode } from '../../model/graph.js';
import type { Callables } from '../../model/machine.js';
import { closure, type Topology, topologyOf } from '../../model/topology.js';
import { isStartersOwn, mayDecide, sharesAssignee } from '../decisions/deciding-tasks.js';
import { requestIn } from '../people/starter.js';
import { beforeDecision, type CalledStep, holdsWrite, stepsBelow } from '../step-effects.js';

// A process that is called after a decision, and does not ask for one itself, cannot be started directly.

/** The first task, where it is the request whoever starts the run. */
export function requestOfAnyone(callables: Callables, topology: Topology): TaskNode | undefined {
  const task = requestIn(callables, topology);
  return task && (!task.by || task.starterFirst) ? task : undefined;
}

/** The first task, where this starter can make it their request. One who is named by an expression may be anyone. */
function requestOf(callables: Callables, topology: Topology, starter: string): TaskNode | undefined {
  const task = requestIn(callables, topology);
  if (!task?.by || task.starterFirst) return task;
  const { users, roles, manager } = task.by;
  const mayBeTheirs = users.every((user) => user.kind !== 'literal' || [user.value].flat().includes(starter));
  return mayBeTheirs && roles.length === 0 && !manager ? task : undefined;
}

/** The caller's own confirmation is no decision here. */
function isOthersDecision(topology: Topology, node: Node): boolean {
  return mayDecide(topology, node) && !(node.kind === 'task' && isStartersOwn(topology, node));
}

/** With `allowSelf` the starter alone may pass a step, unless it takes several people. */
function mayBeOwnVote({ allowSelf, countersign }: TaskNode): boolean {
  const quorum = countersign?.quorum;
  return !!allowSelf && !(quorum?.kind === 'count' && quorum.count > 1);
}

/** The calls that a run of a graph can make after a decision, with those that their processes make in turn. */
export function callsAfterDecision(callables: Callables, graph: Graph): ChildNode[] {
  const request = requestOfAnyone(callables, topologyOf(graph));
  const below = (node: Node): (CalledStep | undefined)[] => stepsBelow(callables, node, () => true);
  const decides = (topology: Topology, node: Node): boolean =>
    (node !== request && isOthersDecision(topology, node)) ||
    below(node).some((step) => step && isOthersDecision(topologyOf(step.graph), step.node));
  const graphs = new Set([graph, ...graph.nodes.flatMap(below).flatMap((step) => step?.graph ?? [])]);
  const later = [...graphs].map(topologyOf).flatMap((topology) => {
    const next = (id: string): string[] => topology.following(id);
    const decided = [...closure([START], next)].filter((id) => decides(topology, topology.node(id)));
    const callsItself = (node: Node): boolean =>
      node.kind === 'child' && callables.calleeOf(node) === topology.graph;
    return [...closure(decided.flatMap(next), next)]
      .map((id) => topology.node(id))
      .filter((node) => !callsItself(node));
  });
  const nodes = later.flatMap((node) => [node, ...below(node).flatMap((step) => step?.node ?? [])]);
  return [...new Set(nodes)].filter((node) => node.kind === 'child');
}

/** Whether a run that `starter` starts can write, or open an external task, before anyone else has decided. */
export function actsUndecided(callables: Callables, graph: Graph, starter: string): boolean {
  const topology = topologyOf(graph);
  const request = requestOf(callables, topology, starter);
  const isStarters = (inside: Topology, node: Node): boolean =>
    !!request &&
    inside === topology &&
    node.kind === 'task' &&
    (node === request || sharesAssignee(node, request));
  const decides = (inside: Topology, node: Node): boolean =>
    isOthersDecision(inside, node) &&
    !isStarters(inside, node) &&
    !(node.kind === 'task' && mayBeOwnVote(node));
  const undecided = beforeDecision(callables, topology, [START], decides);
  const isExternal = (node: Node): boolean =>
    node.kind === 'task' && node.taskKind === 'external' && !node.decides;
  return holdsWrite(callables, undecided) || undecided.steps.some(isExternal);
}
