import { filterValues, isValues, mapValues, type Values } from '../../../base/values.js';
import type { Field, Fields } from '../../../schema/fields.js';
import type { Flow } from '../../model/graph.js';
import type { Node } from '../../model/node.js';
import { comparableFields, withoutFalse } from './comparable.js';
import { type ComparedSteps, choiceMatters } from './compared-steps.js';

// A cut as plain data, without all that two versions may differ in: wording, layout, and defaults that are written out.

/** Two cuts are the same if their shapes are equal as JSON, whatever the order of keys. */
export function fingerprintOf(compared: ComparedSteps): Values {
  const { topology, steps, routers } = compared;
  const nodes = Object.fromEntries(
    [...steps, ...routers].map((id) => {
      const node = topology.node(id);
      return [id, { ...(steps.has(id) && stepShape(compared, node)), flows: flowShapes(compared, node) }];
    }),
  );
  const sources: string[] = [];
  const shape = { nodes: asCompiled(nodes, sources), initiators: topology.graph.initiators.toSorted() };
  return { ...shape, parameters: comparableFields(boundedParameters(compared, sources)) };
}

/** What a flow demands of a token, wherever it leads. */
export function flowKeyOf({ condition, decision, isDefault }: Flow): string {
  return JSON.stringify([
    condition?.kind,
    condition?.source,
    !!condition?.nullIsFalse,
    decision,
    !!isDefault,
  ]);
}

function stepShape(compared: ComparedSteps, node: Node): Values {
  const usual = {
    ...withoutFalse(node.definition),
    name: null,
    idempotent: null,
    failsWith: null,
    repeat: null,
  };
  return node.compare?.(usual, compared) ?? usual;
}

/** Flows have no ids here, since those of YAML are numbered by position. One that leaves the cut has no target either. */
function flowShapes(
  compared: ComparedSteps,
  node: Node,
): { guard: string; to?: string; condition?: Flow['condition'] }[] {
  const { topology, steps, refusals } = compared;
  const takesOne = node.takesFirstEvent || topology.splitOf(node) === 'exclusive';
  const isNamed = (flow: Flow): boolean => steps.has(flow.to) || refusals.has(flow);
  // A branch that merely runs beside the others has no say in whether a decision is reached.
  const hasSay = ({ condition, isDefault }: Flow): boolean => takesOne || !!condition || !!isDefault;
  const shapes = topology
    .outgoing(node.id)
    .filter((flow) => isNamed(flow) || (choiceMatters(compared, node.id) && hasSay(flow)))
    .map((flow) => ({
      guard: flowKeyOf(flow),
      to: isNamed(flow) ? flow.to : undefined,
      condition: flow.condition,
    }));
  // The first condition that holds wins an exclusive choice. No other order has a meaning.
  const inOrder = shapes.filter(({ condition }) => takesOne && condition);
  const others = new Map(
    shapes.filter((shape) => !inOrder.includes(shape)).map((shape) => [shape.guard + shape.to, shape]),
  );
  return [...inOrder, ...[...others.keys()].sort().flatMap((key) => others.get(key) ?? [])];
}

/** Leaves out an optional parameter that has no bounds and that nothing in the cut reads, such as a memo for a later step. */
function boundedParameters({ topology, steps }: ComparedSteps, sources: string[]): Fields {
  const { parameters } = topology.graph;
  const text = sources.join('\n');
  const words = new Set(text.split(/[^\p{L}\p{N}_]+/u));
  const passesAll = (node: Node): boolean => !!node.child?.passAll;
  if (/\binput\b(?!\.)/.test(text) || [...steps].some((id) => passesAll(topology.node(id))))
    return parameters;
  const isRead = (name: string): boolean =>
    /^[\p{L}\p{N}_]+$/u.test(name) ? words.has(name) : text.includes(name);
  const isBounded = ({ required, min, max, options, fields }: Field): boolean =>
    !!required || [min, max, options, fields].some((bound) => bound !== undefined);
  return filterValues(parameters, (field, name) => isBounded(field) || isRead(name));
}

/** Drops from each expression the way that its author spelt it, and notes its source. */
function asCompiled(value: unknown, sources: string[]): unknown {
  if (Array.isArray(value)) return value.map((item) => asCompiled(item, sources));
  if (!isValues(value) || value.kind === 'literal') return value;
  if (typeof value.source !== 'string') return mapValues(value, (item) => asCompiled(item, sources));
  sources.push(value.source);
  return { ...value, written: undefined };
}
