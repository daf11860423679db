import { type Flow, type Graph, RESUBMIT, START } from '../engine/model/graph.js';
import type { Description } from '../engine/model/node.js';
import { topologyOf } from '../engine/nodes/index.js';
import { withNeeded } from '../engine/rules/people/open-tasks.js';
import { textOf } from '../expressions/expression.js';
import type { Fields } from '../schema/fields.js';

export interface StepDescription extends Omit<Description, 'symbol'> {
  activityId: string;
  activityName: string;
  inside?: string;
  next: { activityId: string; condition?: string }[];
}

/** Describes a graph's parameters and steps, so that a language model can plan with them. */
export function describeGraph(graph: Graph): { parameters: Fields; steps: StepDescription[] } {
  const topology = topologyOf(graph);
  const known = ['run', 'starter', ...graph.initiators];
  const starts = topology.onward(START);
  const steps = topology.nodes
    .filter(({ id }) => id !== START && id !== RESUBMIT)
    .map((node) => ({
      activityId: node.id,
      activityName: node.name,
      inside: node.parent,
      ...withoutSymbol(node.describe()),
      ...(node.onlyRoutes && starts.includes(node.id) && { kind: 'start' }),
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

function withoutSymbol({ symbol: _, ...words }: Description): Omit<Description, 'symbol'> {
  return words;
}
