import { BpmnModdle } from 'bpmn-moddle';
import type { Values } from '../base/values.js';
import { cut } from '../base/wording.js';
import { type Drawing, sketchOf } from '../bpmn/drawing.js';
import { parsableId } from '../bpmn/ids.js';
import { type Graph, type Node, RESUBMIT, START } from '../engine/model/graph.js';
import { type Topology, topologyOf } from '../engine/model/topology.js';
import { textOf } from '../expressions/expression.js';

const LONGEST_LABEL = 36;

const SYMBOLS: Record<Node['kind'], [type: string, mark?: string]> = {
  gateway: ['ExclusiveGateway'],
  race: ['EventBasedGateway'],
  task: ['UserTask'],
  catch: ['IntermediateCatchEvent', 'TimerEventDefinition'],
  scope: ['ParallelGateway'],
  child: ['CallActivity'],
  call: ['ServiceTask'],
  agent: ['ServiceTask'],
  set: ['ScriptTask'],
  end: ['EndEvent'],
  fail: ['EndEvent', 'ErrorEventDefinition'],
  return: ['EndEvent'],
};

/** A `parallel` is drawn as a fork, a flow into each branch, and a join. These are the ids of the last two. */
export const entryFlowOf = (entry: string): string => `>${entry}`;
export const joinOf = (scope: string): string => `${scope}:join`;

/** YAML steps as BPMN. The nodes that only serve the engine are left out, and flows pass them by. */
export function drawSteps(graph: Graph): Promise<Drawing> {
  const moddle = new BpmnModdle();
  const topology = topologyOf(graph);
  const create = (type: string, properties: Values = {}): Values => moddle.create(`bpmn:${type}`, properties);
  const elements = new Map<string, Values>();
  const add = (id: string, type: string, properties: Values = {}): void => {
    elements.set(id, create(type, { id: parsableId(id), ...properties }));
  };
  const connect = (id: string, from: string, to: string, name?: string): void => {
    const [sourceRef, targetRef] = [elements.get(from), elements.get(drawnAs(topology, to))];
    if (sourceRef && targetRef) add(id, 'SequenceFlow', { sourceRef, targetRef, name });
  };

  for (const node of graph.nodes) {
    const { id, kind, each } = node;
    if (id === RESUBMIT || drawnAs(topology, id) !== id || hostOf(node)) continue;
    const [type, mark] = id === START ? ['StartEvent'] : SYMBOLS[kind];
    add(id, type, {
      name: labelOf(topology, node),
      loopCharacteristics: each && create('MultiInstanceLoopCharacteristics', { isSequential: true }),
      eventDefinitions: mark && [create(mark)],
    });
    if (kind === 'scope') add(joinOf(id), type);
  }
  for (const node of graph.nodes) {
    const attachedToRef = elements.get(hostOf(node) ?? '');
    if (Object(attachedToRef).$instanceOf?.('bpmn:Activity'))
      add(node.id, 'BoundaryEvent', { attachedToRef, eventDefinitions: [create('ErrorEventDefinition')] });
    if (node.kind === 'scope') for (const entry of node.entries) connect(entryFlowOf(entry), node.id, entry);
  }
  for (const { id, from, to, decision } of graph.flows) {
    const source = topology.node(from);
    const host = hostOf(source);
    // BPMN attaches nothing to a gateway or an event, so there a catch is a flow.
    if (host && !elements.has(from) && !host.endsWith(':if')) connect(id, host, to, 'error');
    else connect(id, source.kind === 'scope' ? joinOf(from) : from, to, decision);
  }
  const process = create('Process', { id: 'signoff.process', flowElements: [...elements.values()] });
  return sketchOf(moddle, create('Definitions', { id: 'signoff.definitions' }), process);
}

function hostOf(node: Node): string | undefined {
  return node.kind === 'catch' ? node.boundary?.host : undefined;
}

/** The element that a flow to this node ends at. */
function drawnAs(topology: Topology, id: string): string {
  const { kind, parent } = topology.node(id);
  if (kind === 'end' && parent) return joinOf(parent);
  const [next] = id.endsWith(':skip') ? topology.onward(id) : [];
  return next ? drawnAs(topology, next) : id;
}

function labelOf(topology: Topology, { id, name }: Node): string {
  const condition = id.endsWith(':if') && topology.outgoing(id).find((flow) => flow.condition)?.condition;
  return condition ? cut(textOf(condition).replaceAll('input.', ''), LONGEST_LABEL) : name;
}
