import { Decimal, finite } from '../../base/decimal.js';
import { Duration } from './duration.js';
import { type Environment, invalidOperation } from './environment.js';
import { elapsed, isMoment, shift } from './temporal.js';
import { describeValue, type Value } from './values.js';

/** Returns undefined if the operator does not take values of these types. */
type Operator = (a: Value, b: Value, environment: Environment) => Value | undefined;

const add: Operator = (a, b, environment) => {
  if (a instanceof Decimal && b instanceof Decimal) return a.plus(b);
  if (typeof a === 'string' && typeof b === 'string') return a + b;
  if (a instanceof Duration && b instanceof Duration) return a.plus(b);
  if (isMoment(a) && b instanceof Duration) return shift(a, b, environment);
  return a instanceof Duration && isMoment(b) ? shift(b, a, environment) : undefined;
};

const subtract: Operator = (a, b, environment) => {
  if (a instanceof Decimal && b instanceof Decimal) return a.minus(b);
  if (b instanceof Duration) return add(a, b.negated(), environment);
  return isMoment(a) && isMoment(b) ? elapsed(b, a, environment) : undefined;
};

const multiply: Operator = (a, b) => {
  if (a instanceof Decimal && b instanceof Decimal) return a.times(b);
  if (a instanceof Duration && b instanceof Decimal) return a.scaled((amount) => amount.times(b));
  return a instanceof Decimal && b instanceof Duration ? b.scaled((amount) => amount.times(a)) : undefined;
};

/** Dividing by zero gives null, as DMN says. */
const divide: Operator = (a, b, environment) => {
  if (a instanceof Duration && b instanceof Duration && !a.months === !b.months)
    return divide(a.months ?? a.seconds, b.months ?? b.seconds, environment);
  if (!(b instanceof Decimal)) return undefined;
  if (a instanceof Decimal) return b.isZero() ? null : a.dividedBy(b);
  if (a instanceof Duration) return b.isZero() ? null : a.scaled((amount) => amount.dividedBy(b));
  return undefined;
};

const raise: Operator = (a, b) => {
  if (!(a instanceof Decimal && b instanceof Decimal)) return undefined;
  const hasNoValue = a.isZero() ? b.lt(0) : a.isNegative() && !b.isInteger();
  return hasNoValue ? null : a.toPower(b);
};

const OPERATORS: Record<string, Operator> = {
  '+': add,
  '-': subtract,
  '*': multiply,
  '/': divide,
  '**': raise,
  '^': raise,
};

export function calculate(symbol: string, a: Value, b: Value, environment: Environment): Value {
  const result = OPERATORS[symbol]?.(a, b, environment);
  if (result !== undefined) return result instanceof Decimal ? finite(result) : result;
  return invalidOperation(
    environment,
    [a, b],
    `there is no ${symbol} for ${describeValue(a)} and ${describeValue(b)}`,
  );
}

export function negate(value: Value, environment: Environment): Value {
  if (value instanceof Decimal || value instanceof Duration) return value.negated();
  return invalidOperation(environment, [value], `${describeValue(value)} is not a number`);
}
