import type { Node } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import { openAgent } from './agent.js';
import { openCall } from './call.js';
import { openCatch, openRace } from './catch.js';
import { openChild } from './child.js';
import { openScope } from './scope.js';
import { openFail, openReturn } from './stop.js';
import { openTaskNode } from './task.js';

type NodeOf = { [Kind in Node['kind']]: Extract<Node, { kind: Kind }> };

/**
 * The lifecycle of a visit is the same for every kind: it is entered, opened, finished and left. Only
 * opening differs. It either finishes the visit or leaves it waiting, and it runs again when going back or
 * a retry reopens the visit.
 */
const OPENERS: { [Kind in Node['kind']]: (machine: Machine, visit: Visit, node: NodeOf[Kind]) => void } = {
  gateway: finishAtOnce,
  end: finishAtOnce,
  set: finishAtOnce,
  task: openTaskNode,
  catch: openCatch,
  race: openRace,
  scope: openScope,
  child: openChild,
  call: openCall,
  agent: openAgent,
  fail: openFail,
  return: openReturn,
};

function finishAtOnce(machine: Machine, visit: Visit): void {
  machine.finish(visit);
}

export function openNode<Kind extends Node['kind']>(
  machine: Machine,
  visit: Visit,
  kind: Kind,
  node: NodeOf[Kind],
): void {
  OPENERS[kind](machine, visit, node);
}
