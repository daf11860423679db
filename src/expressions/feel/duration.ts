import { Temporal } from 'temporal-polyfill';
import { Decimal } from '../../base/decimal.js';

const DAY = 86_400;
const EPOCH = new Temporal.PlainDate(1970, 1, 1);
const WRITTEN =
  /^(-?)P(?!$)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?!$)(?:(\d+)H)?(?:(\d+)M)?(?:(\d+(?:\.\d+)?)S)?)?$/;

/** FEEL has two kinds of duration: years and months, and days and time. Only the first kind has `months`. */
export class Duration {
  constructor(
    readonly seconds: Decimal,
    readonly months?: Decimal,
  ) {}

  static parse(text: string): Duration | undefined {
    const [written, sign = '', years, months, ...rest] = text.match(WRITTEN) ?? [];
    if (!written) return undefined;
    const total = (amounts: (string | undefined)[], sizes: number[]): Decimal =>
      Decimal.sum(...sizes.map((size, index) => Decimal.mul(sign + (amounts[index] ?? 0), size)));
    const seconds = total(rest, [DAY, 3600, 60, 1]);
    return new Duration(seconds, (years ?? months) ? total([years, months], [12, 1]) : undefined);
  }

  static ofNanoseconds(nanoseconds: bigint | number): Duration {
    return new Duration(Decimal.div(String(nanoseconds), 1e9));
  }

  static ofMonths(months: number): Duration {
    return new Duration(new Decimal(0), new Decimal(months));
  }

  /** The length in seconds, for comparing. Months vary in length, so they are counted from January 1970. */
  get length(): Decimal {
    const days = this.months ? EPOCH.until(EPOCH.add({ months: this.months.toNumber() })).days : 0;
    return this.seconds.plus(days * DAY);
  }

  get isWholeDays(): boolean {
    return this.seconds.mod(DAY).isZero();
  }

  /** Undefined if the two are of different kinds. */
  plus({ seconds, months }: Duration): Duration | undefined {
    if (!this.months !== !months) return undefined;
    return new Duration(this.seconds.plus(seconds), months && this.months?.plus(months));
  }

  /** Applies `change` to the amount, and rounds the result to whole months and nanoseconds. */
  scaled(change: (amount: Decimal) => Decimal): Duration {
    return new Duration(change(this.seconds).toDecimalPlaces(9), this.months && change(this.months).trunc());
  }

  negated(): Duration {
    return this.scaled((amount) => amount.negated());
  }

  /** Uses the largest units that fit, so 36 hours become a day and 12 hours. */
  toTemporal(): Temporal.Duration {
    const { seconds, months = new Decimal(0) } = this;
    const count = (amount: Decimal, size: number, within?: number): number =>
      (within ? amount.mod(within) : amount).dividedToIntegerBy(size).toNumber();
    return Temporal.Duration.from({
      years: count(months, 12),
      months: count(months, 1, 12),
      days: count(seconds, DAY),
      hours: count(seconds, 3600, DAY),
      minutes: count(seconds, 60, 3600),
      seconds: count(seconds, 1, 60),
      nanoseconds: count(seconds, 1e-9, 1),
    });
  }

  /** Null for a unit of the other kind, and undefined for a name that is no unit. */
  property(name: string): number | null | undefined {
    if (name === 'years' || name === 'months') return this.months ? this.toTemporal()[name] : null;
    if (name === 'days' || name === 'hours' || name === 'minutes' || name === 'seconds')
      return this.months ? null : this.toTemporal()[name];
    return undefined;
  }

  toString(): string {
    const duration = this.toTemporal();
    return this.months && duration.blank ? 'P0M' : duration.toString();
  }
}
