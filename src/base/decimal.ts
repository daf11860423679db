import { Decimal as Library } from 'decimal.js';

/** IEEE 754 decimal128, which DMN prescribes. */
const DECIMAL128: Library.Config = {
  precision: 34,
  rounding: Library.ROUND_HALF_EVEN,
  maxE: 6144,
  minE: -6176,
};

/** A separate constructor, so that an app that embeds Signoff cannot change its settings. */
export const Decimal: Library.Constructor = Library.clone({ defaults: true, ...DECIMAL128 });
export type Decimal = Library;
export type Rounding = Library.Rounding;

/** Half of the smallest unit of any currency. The dinar has three decimal places. */
const MAX_ROUNDING_ERROR = new Decimal('0.0005');

/** A JSON number is taken as the digits that it prints as, so 0.1 is exactly a tenth. */
export function decimalOf(written: number | string): Decimal {
  const decimal = new Decimal(written);
  return typeof written === 'string' ? decimal.toSignificantDigits() : decimal;
}

/** Parses decimal notation. Returns undefined for any other text. */
export function parseDecimal(text: string): Decimal | undefined {
  const trimmed = text.trim();
  return /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(trimmed) ? decimalOf(trimmed) : undefined;
}

export function finite(decimal: Decimal): Decimal {
  if (!decimal.isFinite()) throw new Error('a number is too large to compute with');
  return decimal;
}

/**
 * The nearest JSON number, which has 15 to 17 significant digits. Returns undefined if the rounding is large enough to
 * change an amount or an id.
 */
export function nearestNumber(decimal: Decimal): number | undefined {
  // Adding zero turns -0 into 0.
  const nearest = decimal.toNumber() + 0;
  return decimal.minus(nearest).abs().lt(MAX_ROUNDING_ERROR) ? nearest : undefined;
}

/**
 * Converts the result of an expression to the number that is stored or sent. Throws if that would change it noticeably.
 */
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
  // The flag that turns rounding on is private, but taking a square root sets it.
  Decimal.sqrt(2);
}

const scales = new WeakMap<Decimal, number>();

/** Records that a number was rounded to some decimal places, so that `decimalText` prints them all, as in 19.90. */
export function withScale(decimal: Decimal, places: number): Decimal {
  if (places > 0) scales.set(decimal, places);
  return decimal;
}

export function decimalText(decimal: Decimal): string {
  return decimal.toFixed(scales.get(decimal));
}
