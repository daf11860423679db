import type { Place } from '../../base/problems.js';
import type { Values } from '../../base/values.js';
import type { Mapping, NodeBase } from '../../engine/model/graph.js';
import type { NodeDefinition } from '../../engine/nodes/index.js';
import type { Expression } from '../../expressions/expression.js';
import type { Fields } from '../../schema/fields.js';
import type { Step, StepKeys, StepResolver } from '../step.js';
import { mappingAt } from '../values.js';

/** A verb turns a step into one node. `Given` is what the author writes under the verb's key. */
export interface Verb<Given> {
  /** The keys that a step may have beside this verb, other than `id`, `title`, `if` and `catch`. */
  keys: (keyof StepKeys)[];
  compile(given: Given, context: VerbContext): CompiledVerb;
}

/** One step, while its verb is compiled. */
export interface VerbContext {
  step: StepKeys;
  base: NodeBase;
  place: Place;
  resolver: StepResolver;
  /** Notes an expression, whose names are checked once the whole graph is known. */
  reads<T extends Expression>(expression: T, place: Place): T;
  /** Compiles a nested list of steps, and returns the id of its first node. */
  branch(name: string, steps: Step[], place: Place): string;
}

export interface CompiledVerb {
  node: NodeDefinition;
  /** The keys of its result, where they are known. */
  returns?: string[];
  /** Their types, where those are known too. */
  fields?: Fields;
  /** Where the run can go from it. The default is its `next`, or else the step below it. */
  cases?: Case[];
}

/** A way on from a step. One with no condition is taken if no other is. */
export interface Case {
  when?: string | boolean;
  next: string;
  place: Place;
}

/** For a step that finishes, and so can be followed and repeated. */
export const FLOW_KEYS: (keyof StepKeys)[] = ['next', 'each'];
/** For a step that can be refused. */
export const DECISION_KEYS: (keyof StepKeys)[] = [...FLOW_KEYS, 'timeout', 'refused', 'optional'];
/** For a step that can change something outside. */
export const WRITE_KEYS: (keyof StepKeys)[] = ['retry', 'evenIfRefused', 'harmless', 'repeat'];
/** For one that does so by calling another system itself. */
export const CALL_KEYS: (keyof StepKeys)[] = [...WRITE_KEYS, 'idempotent', 'failsWith'];

/** Compiles a map of values, such as `with`, and notes its expressions. */
export function readMapping(values: Values | undefined, place: Place, { reads }: VerbContext): Mapping {
  return reads({ kind: 'map', entries: mappingAt(values, place) }, place).entries;
}
