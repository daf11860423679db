import type { ClockReading } from '../../base/dates.js';
import type { Context, Value } from './values.js';

/** All that a compiled expression can see. */
export interface Environment extends ClockReading {
  names: Context;
  /** Inside a loop, a filter or a context, the environment around it. */
  outer?: Environment;
  /** Set for a condition, which must not turn out false because something in it made no sense. */
  strict: boolean;
  /** Whether a path into this value may name a property that it lacks, and give null. */
  mayLack(owner: Value): boolean;
}

/** An expression or a part of one, compiled. */
export type Evaluator = (environment: Environment) => Value;

/** The values at hand do not fit the operation. */
export class FeelError extends Error {}

export function within(outer: Environment, names: Context): Environment {
  return { ...outer, names, outer };
}

export function lookUp(environment: Environment, name: string): Value {
  for (let scope: Environment | undefined = environment; scope; scope = scope.outer) {
    const value = scope.names.get(name);
    if (value !== undefined) return value;
  }
  return null;
}

/**
 * DMN gives null for an operation that makes no sense, which would hide the mistake, so here it fails. Only outside
 * a condition does a null operand give null: that is how a value that was left out passes through a mapping.
 */
export function fault({ strict }: Environment, operands: (Value | undefined)[], message: string): null {
  if (strict || !operands.includes(null)) throw new FeelError(message);
  return null;
}
