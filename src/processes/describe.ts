import { type Flow, type Graph, type Node, RESUBMIT, START, type TaskNode } from '../engine/model/graph.js';
import { topologyOf } from '../engine/model/topology.js';
import { withNeeded } from '../engine/rules/people/open-tasks.js';
import { textOf } from '../expressions/expression.js';
import type { Fields } from '../schema/fields.js';

export interface StepDescription {
  activityId: string;
  activityName: string;
  kind: string;
  inside?: string;
  attachedTo?: string;
  by?: string;
  fields?: Fields;
  detail?: string;
  next: { activityId: string; condition?: string }[];
}

/** A graph in words that a model can plan with. */
export function describeGraph(graph: Graph): { parameters: Fields; steps: StepDescription[] } {
  const topology = topologyOf(graph);
  const known = ['run', 'starter', ...graph.initiators];
  const starts = topology.onward(START);
  const steps = graph.nodes
    .filter(({ id }) => id !== START && id !== RESUBMIT)
    .map((node) => ({
      activityId: node.id,
      activityName: node.name,
      inside: node.parent,
      ...particulars(node),
      ...(node.kind === 'gateway' && starts.includes(node.id) && { kind: 'start' }),
      next: topology.outgoing(node.id).map((flow) => ({ activityId: flow.to, condition: conditionOf(flow) })),
    }));
  return { parameters: withNeeded(graph.parameters, topology, START, known), steps };
}

function conditionOf({ condition, decision, isDefault }: Flow): string | undefined {
  return (
    [decision, condition && textOf(condition), isDefault && 'otherwise'].filter(Boolean).join(' and ') ||
    undefined
  );
}

function particulars(node: Node): Pick<StepDescription, 'kind' | 'by' | 'fields' | 'detail' | 'attachedTo'> {
  switch (node.kind) {
    case 'task':
      return {
        kind: node.countersign ? 'countersign' : node.taskKind,
        by: whoDoes(node),
        fields: node.form,
        detail: quorumOf(node),
      };
    case 'gateway':
      return { kind: `${node.split} gateway` };
    case 'catch': {
      const { trigger, boundary } = node;
      const awaited =
        trigger.type === 'timer'
          ? textOf(trigger.schedule)
          : trigger.type === 'message'
            ? trigger.name
            : trigger.code;
      return { kind: trigger.type, detail: awaited, attachedTo: boundary?.host };
    }
    case 'child':
      return { kind: 'call activity', detail: textOf(node.processCode) };
    case 'call':
      return { kind: 'call', detail: node.operation };
    case 'agent':
      return { kind: 'agent', fields: node.returns, detail: node.tools.join(', ') || undefined };
    case 'scope':
      return { kind: 'sub-process' };
    case 'race':
      return { kind: 'event gateway' };
    default:
      return { kind: node.kind };
  }
}

function whoDoes({ by, taskKind }: TaskNode): string {
  if (!by)
    return taskKind === 'external'
      ? 'an agent'
      : 'whoever nextPerformers names; as a first task, the starter';
  const people = [
    ...by.users.map((user) => `the user ${textOf(user)}`),
    ...by.roles.map((role) => `the role ${textOf(role)}`),
    by.manager && "the starter's manager",
    by.starter && 'the starter',
  ];
  return people.filter(Boolean).join(' or ');
}

function quorumOf({ countersign }: TaskNode): string | undefined {
  const quorum = countersign?.quorum;
  if (quorum?.kind === 'count') return `${quorum.count} must agree`;
  if (quorum?.kind === 'share') return `a share of ${quorum.share} must agree`;
  if (quorum?.kind === 'condition') return `passes when ${textOf(quorum.condition)}`;
  return quorum && 'all must agree';
}
