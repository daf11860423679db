import { quote } from '../../base/wording.js';
import { asText, evaluate } from '../../expressions/expression.js';
import type { ChildResult } from '../command.js';
import type { ChildNode } from '../graph.js';
import type { Machine } from '../machine.js';
import { refusedAt } from '../refusal.js';
import type { Visit } from '../state.js';
import { applyMapping, mayChange, write } from '../variables.js';
import { failVisit } from './failure.js';

export function openChild(machine: Machine, visit: Visit, node: ChildNode): void {
  const { callDepth } = machine.context.limits;
  if (machine.state.run.depth >= callDepth) {
    const message = `${machine.label(node.id)} would call processes more than ${callDepth} deep (limits.callDepth).`;
    if (machine.topology.graph.steps) machine.fail(visit, { code: 'limit_exceeded', message });
    else machine.raise(visit, 'limit_exceeded', message);
    return;
  }
  const scope = machine.scopeAt(visit);
  const processCode = asText(evaluate(node.processCode, scope));
  const locals = machine
    .enclosing(visit)
    .reverse()
    .map((outer) => outer.locals);
  const inherited = node.passAll ? Object.assign({}, machine.variables, ...locals) : {};
  const variables = { ...inherited, ...applyMapping(node.variables, scope) };
  visit.ticket = machine.nextNumber();
  visit.reached = `started the process ${processCode}`;
  machine.effects.push({
    type: 'start_child',
    ticket: visit.ticket,
    processCode,
    projectId: node.projectId,
    variables,
  });
}

export function endChild(machine: Machine, visit: Visit, node: ChildNode, child: ChildResult): void {
  if (machine.topology.graph.steps) {
    endStepsChild(machine, visit, node, child);
    return;
  }
  if (child.status === 'failed' || child.status === 'cancelled') {
    const how =
      child.errorCode === undefined
        ? child.status
        : `${child.status} with the error ${quote(child.errorCode)}`;
    const message = `The process that ${machine.label(node.id)} called has ended as ${how}.`;
    if (child.status === 'failed')
      failVisit(machine, visit, { code: child.errorCode || 'child_failed', message });
    else machine.raise(visit, 'child_cancelled', message);
    return;
  }
  const { initiators } = machine.topology.graph;
  const isKept = (name: string): boolean =>
    initiators.includes(name) || (!!child.unasked?.includes(name) && !mayChange(machine, visit, {}, name));
  const taken = Object.entries(child.variables).filter(([name]) => node.takeAll && !isKept(name));
  write(machine, Object.fromEntries(taken), visit);
  const late = child.timedOut && { timedOut: node.id };
  const handled = child.decision ? { decision: child.decision, ...late } : visit.token;
  machine.finish(visit, child.status === 'refused' ? refusedAt(node.id) : handled, child.variables);
}

/** A child that routed its refusal to an end of its own was refused all the same, and must not pass here. */
function endStepsChild(machine: Machine, visit: Visit, node: ChildNode, child: ChildResult): void {
  const { processInstanceId, runId, status, variables, failure } = child;
  if (status === 'success' || status === 'refused') {
    const result = node.projectId ? (child.output ?? {}) : { processInstanceId, runId, status, variables };
    machine.finish(visit, child.decision === 'refused' ? refusedAt(node.id) : visit.token, { result });
  } else if (status !== 'cancelled' && (visit.retries ?? 0) < (node.retry ?? 0)) {
    visit.retries = (visit.retries ?? 0) + 1;
    machine.reopen(visit);
  } else {
    const message = `The run ${runId} that ${machine.label(node.id)} called has ended as ${status}.`;
    failVisit(
      machine,
      visit,
      failure?.errCode === undefined ? { code: `child_${status}`, message } : failure,
    );
  }
}
