import type { Expression } from '../../expressions/expression.js';
import { compileValue } from '../../expressions/template.js';
import {
  type AgentNode,
  type Assignment,
  confirmationOf,
  type Flow,
  GRAPH_FORMAT,
  type Graph,
  RESUBMIT,
  START,
  type TaskNode,
} from '../model/graph.js';

export interface Draft extends Omit<Graph, 'format'> {
  entries: string[];
  /** Whether a start takes one of the entries, or all. */
  entrySplit: 'exclusive' | 'parallel';
}

/** Completes what a front end has read with the two nodes that every graph has, and the tasks of agents. */
export function assembleGraph({ nodes, flows, entries, entrySplit, ...rest }: Draft): Graph {
  const name = 'Resubmit';
  const title: Expression = { kind: 'literal', value: name };
  const by: Assignment = { users: [], roles: [], starter: true };
  const link = (from: string, to: string): Flow => ({ id: `${from}>${to}`, from, to });
  return {
    format: GRAPH_FORMAT,
    nodes: [
      { kind: 'gateway', id: START, name: 'Start', split: entrySplit },
      { kind: 'task', id: RESUBMIT, name, taskKind: 'resubmit', title, form: rest.parameters, by },
      ...nodes,
      ...nodes.flatMap((node) =>
        node.kind === 'agent' && node.confirm.length > 0 ? [confirmationTask(node)] : [],
      ),
    ],
    flows: [link(RESUBMIT, START), ...entries.map((entry) => link(START, entry)), ...flows],
    ...rest,
  };
}

function confirmationTask({ id, name, confirmBy, allowSelf }: AgentNode): TaskNode {
  return {
    kind: 'task',
    id: confirmationOf(id),
    name: `Approve a call of ${name}`,
    parent: id,
    taskKind: 'approve',
    confirmsCall: true,
    title: compileValue('Allow the agent to call {{ toolCall.operation }}?'),
    details: compileValue('{{ toolCall.arguments }}'),
    form: {},
    by: confirmBy,
    allowSelf,
  };
}
