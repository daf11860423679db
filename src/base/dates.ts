import { Temporal } from 'temporal-polyfill';

/** The current time, and the time zone for dates that have none. */
export interface ClockReading {
  /** Milliseconds since the epoch. */
  now: number;
  /** An IANA name, such as Europe/Berlin. */
  timeZone: string;
}

/** For checking a fixed value, whose validity depends on neither the time nor the zone. */
export const ANY_TIME: ClockReading = { now: 0, timeZone: 'UTC' };

/** A date or time as it was written, split into its local part and its zone. */
export interface Zoned {
  local: string;
  /** `Z`, or an offset such as `+02:00`. */
  offset?: string;
  /** The zone in brackets or after `@`. */
  name?: string;
}

export function splitZone(text: string): Zoned {
  const [, rest = text, afterAt, inBrackets] = text.match(/^([^@[]*)(?:@(.+)|\[!?([^\]]+)\])$/) ?? [];
  // The `-28` of a date would look like an offset, so one is looked for only after a time.
  const offset = /[T:]/i.test(rest) ? rest.match(/(Z|[+-]\d\d(:?\d\d)?)$/i)?.[0].toUpperCase() : undefined;
  return { local: offset ? rest.slice(0, -offset.length) : rest, offset, name: afterAt ?? inBrackets };
}

/** The time zone, by the name that Temporal uses for it. */
export function zoneOf({ offset, name }: Zoned): string | undefined {
  return name ?? (offset === 'Z' ? 'UTC' : offset);
}

/**
 * Reads an ISO 8601 date, with or without a time. Its zone may be an offset, a name in brackets or a name after
 * `@`. Where it has both, the offset fixes the instant. Throws a RangeError if it is no date.
 */
export function parseDateTime(text: string): Temporal.PlainDateTime | Temporal.ZonedDateTime {
  const parts = splitZone(text);
  const [local, zone] = [Temporal.PlainDateTime.from(parts.local), zoneOf(parts)];
  if (zone === undefined) return local;
  return parts.offset
    ? Temporal.Instant.from(`${local}${parts.offset}`).toZonedDateTimeISO(zone)
    : local.toZonedDateTime(zone);
}

/** Places a date and time that has no zone in `timeZone`. */
export function withZone(
  moment: Temporal.PlainDateTime | Temporal.ZonedDateTime,
  timeZone: string,
): Temporal.ZonedDateTime {
  return moment instanceof Temporal.ZonedDateTime ? moment : moment.toZonedDateTime(timeZone);
}

export function localTime({ now, timeZone }: ClockReading): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(now).toZonedDateTimeISO(timeZone);
}

/** Whether this is an IANA time zone name. A fixed offset is refused, since it would miss daylight saving time. */
export function isTimeZone(name: string): boolean {
  try {
    return /^[a-z][\w/+-]*$/i.test(name) && !!localTime({ now: 0, timeZone: name });
  } catch {
    return false;
  }
}
