import { Decimal as Library } from 'decimal.js';

/** IEEE 754 decimal128, which DMN prescribes. */
const DECIMAL128: Library.Config = {
  precision: 34,
  rounding: Library.ROUND_HALF_EVEN,
  maxE: 6144,
  minE: -6176,
};

/** A constructor with settings of its own, so that those of an app that embeds Signoff do not matter. */
export const Decimal: Library.Constructor = Library.clone({ defaults: true, ...DECIMAL128 });
export type Decimal = Library;
export type Rounding = Library.Rounding;

/** Half of the smallest unit of any currency: the dinar has three decimal places. */
const NOTICEABLE = new Decimal('0.0005');

/** A JSON number counts as the digits with which it is written, so 0.1 is exactly a tenth. */
export function decimalOf(written: number | string): Decimal {
  const decimal = new Decimal(written);
  return typeof written === 'string' ? decimal.toSignificantDigits() : decimal;
}

/** The number that a text spells in decimal notation, if it does. */
export function parseDecimal(text: string): Decimal | undefined {
  const trimmed = text.trim();
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(trimmed) ? decimalOf(trimmed) : undefined;
}

export function finite(decimal: Decimal): Decimal {
  if (!decimal.isFinite()) throw new Error('a number is too large to compute with');
  return decimal;
}

/**
 * The nearest JSON number, which has 15 to 17 significant digits. A quotient such as 100 / 3 has to be cut
 * somewhere. Undefined if the cut would show in an amount or an id.
 */
export function nearestNumber(decimal: Decimal): number | undefined {
  // Adding zero turns -0 into 0.
  const nearest = decimal.toNumber() + 0;
  return decimal.minus(nearest).abs().lt(NOTICEABLE) ? nearest : undefined;
}

/** The result of an expression, as it is stored or sent. */
export function resultNumber(decimal: Decimal): number {
  const nearest = nearestNumber(decimal);
  if (nearest !== undefined) return nearest;
  throw new Error(
    `it gives ${decimal}, which has more digits than a JSON number holds. Round it, or keep it as text`,
  );
}

/**
 * decimal.js raises its precision and turns its rounding off in the middle of an operation. Call this after
 * one may have been interrupted, or later results would have other digits.
 */
export function resetDecimals(): void {
  Decimal.set(DECIMAL128);
  // The switch for rounding is private, and a square root leaves it on.
  Decimal.sqrt(2);
}

const scales = new WeakMap<Decimal, number>();

/** Notes that a number has been rounded to some places. As text it then has them all, as 19.90 does. */
export function withScale(decimal: Decimal, places: number): Decimal {
  if (places > 0) scales.set(decimal, places);
  return decimal;
}

export function decimalText(decimal: Decimal): string {
  return decimal.toFixed(scales.get(decimal));
}
