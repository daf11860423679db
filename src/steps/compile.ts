import type { Place } from '../base/problems.js';
import { mapValues, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import { assembleGraph } from '../engine/model/assemble.js';
import type { Entrypoint, Semantics } from '../engine/model/graph.js';
import { type Graph, START } from '../engine/model/graph.js';
import { closure, type Topology } from '../engine/model/topology.js';
import type { NodeDefinition } from '../engine/nodes/index.js';
import { topologyOf } from '../engine/nodes/index.js';
import type { Fields } from '../schema/fields.js';
import { type Laid, Layout } from './layout.js';
import { checkNames, type Known } from './names.js';
import type { Step, StepResolver } from './step.js';
import { checkFields, mappingAt, warnOfSpelling } from './values.js';

const END = 'signoff:end';

const SEMANTICS: Semantics = {
  sharesVariables: false,
  exposesDecision: false,
  errorsFailStep: true,
  nullIsEmptyList: true,
  loopsMayBeVotes: false,
};

export const FACTS: Known = {
  run: ['processInstanceId', 'runId', 'processCode', 'appInstanceId', 'startedBy', 'depth'],
  starter: ['id', 'name', 'email', 'roles', 'manager', 'active', 'attributes'],
};

/** A YAML process, or an entrypoint. */
export interface Workflow {
  parameters: Fields;
  steps: Step[];
  output?: Values;
}

/** Compiles steps to the graph that BPMN compiles to. It is fit to run only if no error was reported. */
export function compileSteps(
  workflow: Workflow,
  place: Place,
  resolver: StepResolver,
  entrypoint?: Entrypoint,
): Graph {
  const parameters = checkFields(workflow.parameters, place.at('parameters'));
  const layout = new Layout(parameters, resolver);
  const first = layout.list({ steps: workflow.steps, place: place.at('steps'), end: END });
  warnOfSpelling(workflow.output, place.at('output'));
  const output = { kind: 'map' as const, entries: mappingAt(workflow.output, place.at('output')) };
  const last: NodeDefinition = entrypoint
    ? { kind: 'return', id: END, name: 'End', value: output }
    : { kind: 'end', id: END, name: 'End' };
  const laid = Object.fromEntries(layout.laid);
  const answers = Object.entries(laid).flatMap(([id, { fields }]) =>
    fields ? [[id, { type: 'object', fields }]] : [],
  );
  const graph = assembleGraph({
    notation: 'yaml',
    semantics: SEMANTICS,
    nodes: [...layout.nodes, last],
    flows: layout.flows,
    entries: [first],
    entrySplit: 'exclusive',
    parameters,
    declared: true,
    initiators: [],
    results: mapValues(laid, ({ node }) => node.yields ?? node.id),
    types: { input: { type: 'object', fields: parameters }, ...Object.fromEntries(answers) },
    entrypoint,
  });

  const checker = new Checker(topologyOf(graph), layout.laid, Object.keys(parameters));
  checker.checkSteps();
  checkNames(output, checker.known(Object.keys(laid)), place.at('output'));
  resolver.paths(graph, (id) => layout.laid.get(id)?.place);
  resolver.review.add(graph, (id) => {
    const at = layout.laid.get(id)?.place;
    const about = (message: string): string => `The step ${quote(id)} ${message}`;
    return at && { error: (message) => at.error(about(message)), warn: (message) => at.warn(about(message)) };
  });
  return graph;
}

/** What only the whole graph can tell: that each step is reached, and reads only what comes before it. */
class Checker {
  constructor(
    private readonly topology: Topology,
    private readonly laid: Map<string, Laid>,
    private readonly parameters: string[],
  ) {}

  checkSteps(): void {
    const reached = this.topology.reachable();
    const all = [...this.laid.keys()];
    for (const laid of this.laid.values()) {
      const { step, node, place, expressions } = laid;
      if (!reached.has(laid.entry) && reached.has(this.laid.get(node.parent ?? '')?.entry ?? START))
        place.error(
          `The step ${quote(step.id)} is never reached. Name it in a next, catch or refused, or remove it.`,
        );
      const known = expressions.length > 0 ? this.known(this.earlier(laid)) : {};
      const inLoop = this.around(laid).some((outer) => outer.node.each);
      for (const { expression, place: at, seesItem } of expressions)
        checkNames(expression, seesItem || inLoop ? { ...known, item: undefined } : known, at, all);
    }
  }

  known(ids: string[]): Known {
    const propertiesOf = (laid: Laid | undefined): string[] | undefined =>
      laid?.returns && !laid.node.each ? [...laid.returns, 'error'] : undefined;
    const steps = ids.map((id) => [id, propertiesOf(this.laid.get(id))]);
    return { input: this.parameters, ...FACTS, ...Object.fromEntries(steps) };
  }

  /** The parallel steps around a step, innermost first. */
  private around({ node }: Laid): Laid[] {
    const outer = this.laid.get(node.parent ?? '');
    return outer && outer.node !== node ? [outer, ...this.around(outer)] : [];
  }

  /** The steps written before a step or before one around it, those that loop to it, and all inside them. */
  private earlier(laid: Laid): string[] {
    const { topology } = this;
    const seeds = [laid, ...this.around(laid)].flatMap(({ entry, before }) => [
      ...before,
      ...topology.upstream(topology.incoming(entry).map(({ from }) => from)),
    ]);
    const inside = (id: string): string[] => Object.values(topology.node(id).branches ?? {}).flat();
    return [...closure(seeds, inside)].filter((id) => this.laid.has(id));
  }
}
