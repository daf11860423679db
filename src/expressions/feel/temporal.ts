import { Temporal } from 'temporal-polyfill';
import {
  type ClockReading,
  localTime,
  parseDateTime,
  splitZone,
  withZone,
  zoneOf,
} from '../../base/dates.js';
import { Duration } from './duration.js';

export const PlainDate = Temporal.PlainDate;
export type PlainDate = Temporal.PlainDate;

const MIDNIGHT = new Temporal.PlainTime();

/** How FEEL writes a zone after a time. */
function suffixOf(zone: string | undefined): string {
  if (zone === undefined) return '';
  if (zone === 'UTC') return 'Z';
  return /^[+-]/.test(zone) ? zone : `@${zone}`;
}

/** Temporal throws a RangeError for what is no date, such as 30 February. */
export function ifValid<T>(make: () => T): T | undefined {
  try {
    return make();
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

export class Time {
  readonly zone?: string;

  constructor(
    readonly local: Temporal.PlainTime,
    zone?: string,
  ) {
    this.zone = zone && localTime({ now: 0, timeZone: zone }).timeZoneId;
  }

  static parse(text: string): Time | undefined {
    const parts = splitZone(text);
    // Temporal would read a leap second as second 59.
    if (/^\d\d:\d\d:60/.test(text)) return undefined;
    return ifValid(() => new Time(Temporal.PlainTime.from(parts.local), zoneOf(parts)));
  }

  /** A time has no date, so for a named zone this is the offset that the zone has now. */
  offset({ now, timeZone }: ClockReading): number {
    return localTime({ now, timeZone: this.zone ?? timeZone }).offsetNanoseconds;
  }

  toString(): string {
    return this.local.toString() + suffixOf(this.zone);
  }
}

export class DateTime {
  constructor(
    readonly moment: Temporal.PlainDateTime | Temporal.ZonedDateTime,
    /**
     * The zone is the server's default, and not one that the author named. It is printed as an offset, as other systems
     * expect.
     */
    private readonly isInServerZone = false,
  ) {}

  static parse(text: string): DateTime | undefined {
    return ifValid(() => new DateTime(parseDateTime(text)));
  }

  static now(clock: ClockReading): DateTime {
    return new DateTime(localTime(clock), true);
  }

  static of(date: PlainDate, time?: Time): DateTime {
    const local = date.toPlainDateTime(time?.local);
    return new DateTime(time?.zone ? local.toZonedDateTime(time.zone) : local);
  }

  get zoned(): Temporal.ZonedDateTime | undefined {
    return this.moment instanceof Temporal.ZonedDateTime ? this.moment : undefined;
  }

  get date(): PlainDate {
    return this.moment.toPlainDate();
  }

  get time(): Time {
    const { zoned } = this;
    const showsOffset = this.isInServerZone && zoned?.offset !== '+00:00';
    const zone = this.isInServerZone ? 'UTC' : zoned?.timeZoneId;
    return new Time(this.moment.toPlainTime(), showsOffset ? zoned?.offset : zone);
  }

  /** Adds calendar days, so one day later is the same time of day even across a daylight saving change. */
  plus(duration: Duration, timeZone: string): DateTime {
    const later = withZone(this.moment, timeZone).add(duration.toTemporal());
    return new DateTime(this.zoned ? later : later.toPlainDateTime(), this.isInServerZone);
  }

  toString(): string {
    return `${this.date}T${this.time}`;
  }
}

export type Moment = PlainDate | Time | DateTime;

export function isMoment(value: unknown): value is Moment {
  return value instanceof PlainDate || value instanceof Time || value instanceof DateTime;
}

export function parseDate(text: string): PlainDate | undefined {
  return DateTime.parse(text)?.date;
}

/** The value of `@"…"`, whose type shows in its text. */
export function parseTemporal(text: string): Moment | Duration | undefined {
  if (/^-?P/.test(text)) return Duration.parse(text);
  if (/^\d\d:/.test(text)) return Time.parse(text);
  return splitZone(text).local.includes('T') ? DateTime.parse(text) : parseDate(text);
}

export function shift(moment: Moment, duration: Duration, { timeZone }: ClockReading): Moment {
  if (moment instanceof DateTime) return moment.plus(duration, timeZone);
  if (moment instanceof Time) return new Time(moment.local.add(duration.toTemporal()), moment.zone);
  if (duration.isWholeDays) return moment.add(duration.toTemporal());
  return new DateTime(moment.toZonedDateTime(timeZone), true).plus(duration, timeZone);
}

/** The time that passes from `from` to `to`. Undefined between a time of day and anything that has a date. */
export function elapsed(from: Moment, to: Moment, clock: ClockReading): Duration | undefined {
  if (from instanceof Time || to instanceof Time) {
    if (!(from instanceof Time && to instanceof Time)) return undefined;
    const sinceMidnight = (time: Time): number =>
      time.local.since(MIDNIGHT).total('nanoseconds') - time.offset(clock);
    return Duration.ofNanoseconds(sinceMidnight(to) - sinceMidnight(from));
  }
  // Two dates are whole days apart, even across a daylight saving change.
  const timeZone = from instanceof PlainDate && to instanceof PlainDate ? 'UTC' : clock.timeZone;
  const instant = (value: PlainDate | DateTime): bigint =>
    withZone(value instanceof DateTime ? value.moment : value.toPlainDateTime(), timeZone).epochNanoseconds;
  return Duration.ofNanoseconds(instant(to) - instant(from));
}

/** Undefined for a name that this type of value does not have. */
export function temporalProperty(
  moment: Moment,
  name: string,
  clock: ClockReading,
): number | string | Duration | null | undefined {
  const date = moment instanceof DateTime ? moment.date : moment;
  if (date instanceof PlainDate) {
    if (name === 'year' || name === 'month' || name === 'day') return date[name];
    if (name === 'weekday') return date.dayOfWeek;
  }
  if (moment instanceof PlainDate) return undefined;
  const [time, zoned] = moment instanceof DateTime ? [moment.time, moment.zoned] : [moment];
  if (name === 'hour' || name === 'minute' || name === 'second') return time.local[name];
  if (name === 'timezone') return zoned?.timeZoneId ?? time.zone ?? null;
  if (name !== 'time offset') return undefined;
  return time.zone ? Duration.ofNanoseconds(zoned?.offsetNanoseconds ?? time.offset(clock)) : null;
}
