import { Temporal } from 'temporal-polyfill';
import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import type { Repeat } from './state.js';

export interface Schedule {
  at: number;
  repeat?: Repeat;
}

const LATEST = Date.UTC(9000, 0);
const SHORTEST_CYCLE_MS = 100;

/** Reads an ISO 8601 duration, date or repeating interval. A time with no zone is UTC. */
export function readSchedule(value: unknown, now: number): Schedule {
  const text = String(value).trim().toUpperCase();
  try {
    const once = (): Schedule => ({ at: text.startsWith('P') ? after(now, text) : instant(text) });
    const schedule = text.startsWith('R') ? readCycle(text, now) : once();
    if (schedule.at < 0 || schedule.at > LATEST) throw new RangeError(text);
    return schedule;
  } catch {
    throw new SignoffError(
      'invalid_arguments',
      `${quote(value)} is not an ISO 8601 duration (PT2H), date (2026-08-28T14:30:00Z) or cycle (R3/P1D).`,
    );
  }
}

function readCycle(text: string, now: number): Schedule {
  const [, count, start, every, end] =
    text.match(/^R(\d*)\/(?:([^P/][^/]*)\/)?(P[^/]+)(?:\/([^/]+))?$/) ?? [];
  if (!every || count === '0' || after(now, every) - now < SHORTEST_CYCLE_MS) throw new RangeError(text);
  const repeat: Repeat = { every };
  if (count) repeat.left = Number(count) - 1;
  if (end) repeat.until = instant(end);
  return { at: start ? instant(start) : after(now, every), repeat };
}

function instant(text: string): number {
  const zoned = /T.*(Z|[+-]\d\d(:?\d\d)?)(\[.*\])?$/.test(text);
  const moment = zoned
    ? Temporal.Instant.from(text)
    : Temporal.PlainDateTime.from(text).toZonedDateTime('UTC');
  return moment.epochMilliseconds;
}

function after(moment: number, duration: string): number {
  return Temporal.Instant.fromEpochMilliseconds(moment).toZonedDateTimeISO('UTC').add(duration)
    .epochMilliseconds;
}

/** The first tick after `now`, if the cycle has one. Ticks that were missed are used up, not made up for. */
export function nextTick(at: number, repeat: Repeat, now: number): Schedule | undefined {
  const { years, months } = Temporal.Duration.from(repeat.every);
  const length = after(at, repeat.every) - at;
  let ticks = years || months ? 1 : Math.floor(Math.max(0, now - at) / length) + 1;
  let next = at + ticks * length;
  for (; next <= now; ticks++) next = after(next, repeat.every);
  const left = repeat.left === undefined ? undefined : repeat.left - ticks;
  if ((left ?? 0) < 0 || next > (repeat.until ?? next)) return undefined;
  return { at: next, repeat: { ...repeat, left } };
}
