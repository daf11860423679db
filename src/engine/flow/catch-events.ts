import { evaluate } from '../../expressions/expression.js';
import type { Machine } from '../model/machine.js';
import type { Node } from '../model/node.js';
import type { Visit, Wait } from '../model/state.js';
import type { Token } from '../model/token.js';
import { onInterruption, refusalsMadeIn, undecidedAt } from '../rules/refusals/refusals.js';
import { cancelInside } from './cancellation.js';
import { nextTick, readSchedule, type Schedule } from './schedule.js';

// Timers, messages and errors: waiting for them, and continuing from the event that fires.

/** Makes a visit wait for a catch event's timer or message. */
export function listen(machine: Machine, visit: Visit, node: Node): void {
  const { trigger } = node;
  if (!trigger) return;
  visit.waits ??= [];
  if (trigger.type === 'message') {
    visit.waits.push({ node: node.id, ticket: machine.nextNumber(), message: trigger.name });
  }
  if (trigger.type === 'timer') {
    const value = evaluate(trigger.schedule, machine.scopeAt(visit));
    setTimer(machine, visit, node.id, readSchedule(value, machine.context));
  }
}

/** A step's timeout covers all its items and retries. */
export function armTimeout(machine: Machine, visit: Visit): void {
  const { id, timeout } = machine.nodeOf(visit);
  if (!timeout || visit.index !== undefined || visit.waits?.some((wait) => wait.expires)) return;
  const { at } = readSchedule(evaluate(timeout, machine.scopeAt(visit)), machine.context);
  visit.waits ??= [];
  setTimer(machine, visit, id, { at, expires: true });
}

function setTimer(machine: Machine, visit: Visit, node: string, schedule: Schedule & Partial<Wait>): void {
  const ticket = machine.nextNumber();
  visit.waits?.push({ node, ticket, ...schedule });
  machine.effects.push({ type: 'timer', ticket, at: schedule.at });
}

/**
 * Starts waiting for a step's boundary events. On a loop they cover the whole loop, not each item. When a step is
 * reopened, a timer that has fired does not start again unless its branch was undone.
 */
export function armBoundaries(machine: Machine, visit: Visit): void {
  if (visit.index !== undefined) return;
  for (const node of machine.topology.boundaries(visit.node)) {
    const started = (other: Visit): boolean => other.node === node.id && other.causes.includes(visit.id);
    const spent =
      visit.pass > 0 && node.trigger?.type === 'timer' && machine.visitsAfter(visit.id).some(started);
    if (!spent) listen(machine, visit, node);
  }
}

/** Fires the event that a visit waits for. Returns the visit that the token continues from. */
export function fire(machine: Machine, host: Visit, wait: Wait): Visit {
  const node = machine.topology.node(wait.node);
  if (node.id === host.node) {
    if (wait.expires && host.ticket) host.undecided = undecidedAt(machine, host);
    if (wait.expires)
      machine.fail(host, { code: 'timeout', message: `${machine.label(node.id)} timed out.` });
    else machine.finish(host);
    return host;
  }
  const { boundary } = node;
  if (boundary && !boundary.interrupting) return fireNonInterrupting(machine, host, wait);
  return interrupt(machine, host, node.id, boundary ? interruptedToken(machine, host, wait) : host.token);
}

/** Nobody agreed at an interrupted step, so the token must not keep the approval of the step before it. */
function interruptedToken(machine: Machine, host: Visit, wait: Wait): Token {
  const node = machine.nodeOf(host);
  if (wait.at !== undefined) return { ...host.token, decision: 'refused', timedOut: host.node };
  if (node.task && !node.task.isExternal) return { ...host.token, decision: 'refused' };
  const mayHoldApproval = node.entries || node.child;
  return mayHoldApproval && host.token.decision !== 'refused' ? withoutDecision(host.token) : host.token;
}

function withoutDecision({ refusals }: Token): Token {
  return { presumed: 'nothing', ...(refusals && { refusals }) };
}

function fireNonInterrupting(machine: Machine, host: Visit, wait: Wait): Visit {
  if (wait.at !== undefined) {
    host.waits = host.waits?.filter((other) => other !== wait);
    const next = wait.repeat && nextTick(wait.at, wait.repeat, machine.context);
    if (next) setTimer(machine, host, wait.node, next);
  }
  // The host is undecided, so the branch must not carry the approval of the step before it.
  const visit = machine.addVisit({
    node: wait.node,
    scope: host.scope,
    causes: [host.id],
    token: withoutDecision(host.token),
    aside: true,
  });
  machine.finish(visit);
  return visit;
}

/** Cancels a visit and everything inside it, and continues from the catch event `node`. */
function interrupt(machine: Machine, host: Visit, node: string, arriving: Token, cause: Visit = host): Visit {
  const { unrouted: _routedByCatch, ...token } = onInterruption(machine, host, arriving);
  if (arriving.timedOut && refusalsMadeIn(host, token).length > 0) token.timedOut = arriving.timedOut;
  else delete token.timedOut;
  const visit = machine.addVisit({ node, scope: host.scope, causes: [cause.id], token });
  cancelInside(machine, host.id, visit);
  machine.close(host, 'cancelled', visit);
  machine.finish(visit);
  return visit;
}

/** Passes an error to the innermost boundary event that catches it. Returns that event's visit, if there is one. */
export function catchError(machine: Machine, source: Visit, code: string, token: Token): Visit | undefined {
  for (const host of machine.enclosing(source).filter((visit) => visit.index === undefined)) {
    const catching = (wanted: string | undefined): Node | undefined =>
      machine.topology
        .boundaries(host.node)
        .find(({ trigger }) => trigger?.type === 'error' && trigger.code === wanted);
    const boundary = catching(code) ?? catching(undefined);
    if (boundary) return interrupt(machine, host, boundary.id, token, source);
  }
  return undefined;
}
