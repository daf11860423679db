import { unique } from '../base/values.js';
import { readsOf } from '../expressions/expression.js';
import type { Flow, Node } from './graph.js';
import type { Machine } from './machine.js';
import type { Token } from './state.js';
import { closure, type Topology } from './topology.js';

export const DECISION_NAMES = ['approved', 'approvalStatus'];

export function refusedAt(node: string, falseFields: string[] = []): Token {
  return { decision: 'refused', refusal: { node, falseFields } };
}

/** The token that leaves a join. Refused wins. */
export function mergeTokens(tokens: Token[]): Token {
  const refusals = tokens.flatMap((token) => token.refusal ?? []);
  const [first] = refusals;
  if (first) return refusedAt(first.node, unique(refusals.flatMap((refusal) => refusal.falseFields)));
  const decisions = tokens.flatMap((token) => token.decision ?? []);
  if (decisions.length === 0) return tokens.some((token) => token.undecided) ? { undecided: true } : {};
  const timedOut = tokens.find((token) => token.timedOut)?.timedOut;
  return { decision: decisions.includes('refused') ? 'refused' : 'agreed', ...(timedOut && { timedOut }) };
}

export function endRefused(machine: Machine, token: Token): void {
  machine.end({ status: 'refused', node: token.refusal?.node, decision: 'refused' });
}

/** Whether a flow depends on the decision, or on one of the named fields. */
export function readsDecision(flow: Flow, fields: string[] = []): boolean {
  const names = flow.condition ? readsOf(flow.condition).names : [];
  return !!flow.decision || names.some((name) => DECISION_NAMES.includes(name) || fields.includes(name));
}

/** Whether leaving a node decides something, rather than sending the token down every flow. */
export function isChoice(topology: Topology, node: Node): boolean {
  const flows = topology.outgoing(node.id);
  const split = topology.splitOf(node);
  if (split === 'parallel') return false;
  return flows.some((flow) => flow.condition || flow.decision) || (split === 'exclusive' && flows.length > 1);
}

/**
 * Whether the next choice after a node could be made by a refusal. A refused token that waits at a join or
 * at the end of a sub-process asks this, so that nobody is left to approve what is already lost.
 */
export function mayBeHandled(topology: Topology, from: string, falseFields: string[]): boolean {
  const passed = closure([from], (id) => {
    const node = topology.node(id);
    if (isChoice(topology, node)) return [];
    const flows = topology.outgoing(id);
    if (flows.length === 0) return node.parent ? [node.parent] : [];
    return flows.map((flow) => flow.to).filter((next) => topology.isPassage(next));
  });
  return [...passed].some((id) => topology.outgoing(id).some((flow) => readsDecision(flow, falseFields)));
}
