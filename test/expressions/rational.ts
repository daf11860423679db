/** Exact fractions of BigInts, as `[numerator, denominator]` with a positive denominator. They use no decimal library. */

export function rational(text) {
  const [, whole, fraction = '', exponent = '0'] = String(text).match(
    /^(-?\d+)(?:\.(\d+))?(?:e([+-]?\d+))?$/,
  );
  return times([BigInt(whole + fraction), 1n], powerOfTen(Number(exponent) - fraction.length));
}

const powerOfTen = (power) => (power < 0 ? [1n, 10n ** BigInt(-power)] : [10n ** BigInt(power), 1n]);

export const plus = ([a, b], [c, d]) => [a * d + c * b, b * d];
export const minus = (x, [c, d]) => plus(x, [-c, d]);
export const times = ([a, b], [c, d]) => [a * c, b * d];
export const over = (x, [c, d]) => times(x, c < 0n ? [-d, -c] : [d, c]);
export const abs = ([a, b]) => [a < 0n ? -a : a, b];

export function compare(x, y) {
  const [difference] = minus(x, y);
  return Number(difference > 0n) - Number(difference < 0n);
}

/** For each rounding mode, whether it rounds away from zero. `half` is negative if the value is below the midpoint. */
const AWAY = {
  up: () => true,
  down: () => false,
  floor: ({ isNegative }) => isNegative,
  ceiling: ({ isNegative }) => !isNegative,
  'half up': ({ half }) => half >= 0n,
  'half down': ({ half }) => half > 0n,
  'half even': ({ half, steps }) => half > 0n || (half === 0n && steps % 2n === 1n),
};

export function round(x, places, mode) {
  const [top, bottom] = abs(times(x, powerOfTen(places)));
  const [steps, rest, isNegative] = [top / bottom, top % bottom, x[0] < 0n];
  const size =
    rest !== 0n && AWAY[mode]({ half: 2n * rest - bottom, steps, isNegative }) ? steps + 1n : steps;
  return times([isNegative ? -size : size, 1n], powerOfTen(-places));
}

/** Rounds to the 34 significant digits of decimal128. */
export function to34(x) {
  if (x[0] === 0n) return [0n, 1n];
  const [top, bottom] = abs(x);
  const estimate = String(top).length - String(bottom).length;
  const magnitude = compare(abs(x), powerOfTen(estimate)) < 0 ? estimate - 1 : estimate;
  return round(x, 33 - magnitude, 'half even');
}

/** What is left of `x` when the quotient is rounded to a whole number by `mode`. */
export const remainder = (x, y, mode) => minus(x, times(y, round(over(x, y), 0, mode)));
