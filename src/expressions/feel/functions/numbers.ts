import { Decimal, parseDecimal, type Rounding, withScale } from '../../../base/decimal.js';
import { groupBy } from '../../../base/values.js';
import { order } from '../comparison.js';
import { FeelError, invalidOperation } from '../environment.js';
import { describeValue, haveOneType, single, type Value } from '../values.js';
import {
  any,
  type Functions,
  items,
  number,
  optional,
  orElse,
  type Signature,
  signature,
  text,
  typed,
} from './signature.js';

/** The scales that DMN allows, which are those of decimal128. */
const [LEAST_SCALE, GREATEST_SCALE] = [-6111, 6176];

function rounding(mode: Rounding): Signature {
  const round = (n: Decimal, scale: Decimal): Decimal => {
    if (scale.lt(LEAST_SCALE) || scale.gt(GREATEST_SCALE))
      throw new FeelError(
        `a scale is between ${LEAST_SCALE} and ${GREATEST_SCALE}, and ${describeValue(scale)} is not`,
      );
    const places = scale.trunc().toNumber();
    return withScale(n.toNearest(`1e${-places}`, mode), places);
  };
  return signature([number('n'), orElse(number('scale'), new Decimal(0))], round);
}

/** A function of a list of numbers, which is null for a list of fewer than `least`. */
function statistic(compute: (numbers: Decimal[]) => Value, least = 1): Signature {
  return signature([items(number('list'))], (numbers) => (numbers.length < least ? null : compute(numbers)));
}

/** The least or the greatest of numbers, texts, dates or durations. Null for a mixture. */
function extreme(side: number): Signature {
  return signature([items(any('list'))], (given, environment) => {
    const values = given.map(single);
    let [best = null] = values;
    for (const value of values) {
      const sign = haveOneType(value, best) ? order(value, best, environment) : null;
      if (sign === null) return null;
      if (sign * side > 0) best = value;
    }
    return best;
  });
}

const sum = (numbers: Decimal[]): Decimal => numbers.reduce((total, n) => total.plus(n));
const mean = (numbers: Decimal[]): Decimal => sum(numbers).dividedBy(numbers.length);
const ascending = (numbers: Decimal[]): Decimal[] => numbers.toSorted((a, b) => a.comparedTo(b));

function median(numbers: Decimal[]): Decimal {
  const skipped = Math.floor((numbers.length - 1) / 2);
  return mean(ascending(numbers).slice(skipped, numbers.length - skipped));
}

/** The sample standard deviation, as DMN defines it. */
function standardDeviation(numbers: Decimal[]): Decimal {
  const centre = mean(numbers);
  const squares = numbers.map((n) => n.minus(centre).toPower(2));
  const variance = sum(squares).dividedBy(numbers.length - 1);
  return variance.squareRoot();
}

function mode(numbers: Decimal[]): Decimal[] {
  const groups = [...groupBy(ascending(numbers), String).values()];
  const most = groups.reduce((longest, group) => Math.max(longest, group.length), 0);
  return groups.flatMap((group) => (group.length === most ? group.slice(0, 1) : []));
}

/** The result has the sign of the divisor. */
function modulo(dividend: Decimal, divisor: Decimal): Decimal {
  if (divisor.isZero()) throw new FeelError('modulo() divides by zero');
  const remainder = dividend.modulo(divisor);
  return remainder.isZero() || remainder.lt(0) === divisor.lt(0) ? remainder : remainder.plus(divisor);
}

function readNumber(from: string, grouping?: string, point?: string): Decimal {
  const ungrouped = grouping ? from.replaceAll(grouping, '') : from;
  // If the decimal separator is a comma, a point can only be a grouping separator that was not declared.
  const isAmbiguous = point && point !== '.' && ungrouped.includes('.');
  const parsed = isAmbiguous ? undefined : parseDecimal(ungrouped.replace(point || '.', '.'));
  if (!parsed) throw new FeelError(`${describeValue(from)} is not a number`);
  return parsed;
}

function outOfDomain(name: string, n: Decimal): never {
  throw new FeelError(`${describeValue(n)} has no ${name}`);
}

export const NUMBER_FUNCTIONS: Functions = {
  number: [
    signature(
      [text('from'), optional(text('grouping separator')), optional(text('decimal separator'))],
      readNumber,
    ),
    signature([number('from')], (from) => from),
  ],
  decimal: rounding(Decimal.ROUND_HALF_EVEN),
  floor: rounding(Decimal.ROUND_FLOOR),
  ceiling: rounding(Decimal.ROUND_CEIL),
  'round up': rounding(Decimal.ROUND_UP),
  'round down': rounding(Decimal.ROUND_DOWN),
  'round half up': rounding(Decimal.ROUND_HALF_UP),
  'round half down': rounding(Decimal.ROUND_HALF_DOWN),
  abs: [
    signature([number('n')], (n) => n.abs()),
    signature([typed('n', 'duration')], (n) => n.scaled((amount) => amount.abs())),
    signature([any('n')], (n, environment) =>
      n === null ? null : invalidOperation(environment, [], `${describeValue(n)} is not a number`),
    ),
  ],
  modulo: signature([number('dividend'), number('divisor')], modulo),
  sqrt: signature([number('number')], (n) => (n.lt(0) ? outOfDomain('square root', n) : n.squareRoot())),
  log: signature([number('number')], (n) => (n.lte(0) ? outOfDomain('logarithm', n) : n.naturalLogarithm())),
  exp: signature([number('number')], (n) => n.naturalExponential()),
  odd: signature([number('number')], (n) => n.abs().modulo(2).equals(1)),
  even: signature([number('number')], (n) => n.modulo(2).isZero()),
  sum: statistic(sum),
  product: statistic((numbers) => numbers.reduce((total, n) => total.times(n))),
  mean: statistic(mean),
  median: statistic(median),
  stddev: statistic(standardDeviation, 2),
  mode: statistic(mode, 0),
  min: extreme(-1),
  max: extreme(1),
};
