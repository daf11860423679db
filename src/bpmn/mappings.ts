import type { Mapping, NodeBase } from '../engine/model/graph.js';
import type { ChildDefinition } from '../engine/nodes/child.js';
import { literal } from '../expressions/expression.js';
import type { Diagram } from './diagram.js';
import type { Element } from './element.js';
import { attributeValue, optional, variable } from './expressions.js';

type Entry = [target: string | undefined, source: string | undefined];

function mapping(owner: Element, diagram: Diagram, entries: Entry[]): Mapping | undefined {
  const compiled = entries.flatMap(([target, source]) => {
    if (target && source === undefined)
      diagram.warn(owner, `maps ${target} by a script or structure, which is dropped.`);
    const expression = optional(diagram, owner, 'a mapping', source, attributeValue);
    return target && target !== '__proto__' && expression ? [[target, expression] as const] : [];
  });
  return compiled.length > 0 ? Object.fromEntries(compiled) : undefined;
}

/** Camunda 7's `inputOutput` and Camunda 8's `ioMapping`. */
export function ioOf(element: Element, diagram: Diagram): Pick<NodeBase, 'input' | 'output'> {
  const read = (direction: 'input' | 'output'): Mapping | undefined =>
    mapping(element, diagram, [
      ...element
        .extensions('zeebe', direction)
        .map((entry): Entry => [entry.text('target'), entry.text('source')]),
      ...element
        .extensions('camunda', `${direction}Parameter`)
        .map((entry): Entry => [entry.text('name'), entry.body]),
    ]);
  return { input: read('input'), output: read('output') };
}

type Passing = Pick<ChildDefinition, 'variables' | 'passAll' | 'takeAll' | 'output'>;

/**
 * The variables that a call activity passes to its child and takes back. With no mappings at all, that is all of
 * them.
 */
export function passingOf(call: Element, diagram: Diagram): Passing {
  const io = ioOf(call, diagram);
  const [ins, outs] = [call.extensions('camunda', 'in'), call.extensions('camunda', 'out')];
  const read = (entries: Element[]): Mapping =>
    Object.fromEntries(
      entries.flatMap((entry) => {
        const [target, source] = [entry.text('target'), entry.text('source')];
        const computed = optional(diagram, call, 'a mapping', entry.text('sourceExpression'), attributeValue);
        return target ? [[target, source ? variable(source) : (computed ?? literal(null))]] : [];
      }),
    );
  const all = (entries: Element[]): boolean => entries.some((entry) => entry.text('variables') === 'all');
  const zeebe = call.extension('zeebe', 'calledElement');
  const unmapped = ins.length + outs.length === 0;
  const inherits = call.attribute('camunda', 'inheritVariables') === 'true';
  return {
    variables: { ...io.input, ...read(ins) },
    output: { ...io.output, ...read(outs) },
    passAll: all(ins) || inherits || (unmapped && zeebe?.text('propagateAllParentVariables') !== 'false'),
    takeAll: all(outs) || (unmapped && !io.output && zeebe?.text('propagateAllChildVariables') !== 'false'),
  };
}
