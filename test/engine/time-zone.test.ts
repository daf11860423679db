import { expect, test } from 'vitest';
import { nextTick, readSchedule } from '../../src/engine/flow/schedule.js';
import { feel } from '../expressions/feel.js';

// Berlin's clocks go forward on 29 March 2026.
const at = (text) => ({ now: Date.parse(text), timeZone: 'Europe/Berlin' });
const BERLIN = at('2026-03-27T23:30:00Z');
const iso = (moment) => new Date(moment).toISOString().replace(':00.000', '');

test.each([
  ['today()', '2026-03-28'],
  ['now()', '2026-03-28T00:30:00+01:00'],
  ['now() + duration("P2D")', '2026-03-30T00:30:00+02:00'],
  ['[now().hour, now().timezone, day of week(now())]', [0, 'Europe/Berlin', 'Saturday']],
  ['now() = date and time("2026-03-28T00:30:00")', true],
  ['time(now()) < time("01:00:00")', true],
  ['today() + duration("PT9H")', '2026-03-28T09:00:00+01:00'],
  ['date("2026-03-30") - date("2026-03-28")', 'P2D'],
  ['date and time("2026-03-29T06:00:00") - date and time("2026-03-28T22:00:00")', 'PT7H'],
  ['now() = date and time("2026-03-28T08:30:00@Asia/Tokyo")', true],
  ['now() = date and time("2026-03-28T08:30:00[Asia/Tokyo]")', true],
  ['now() = date and time("2026-03-28T08:30:00+09:00[Asia/Tokyo]")', true],
  ['now() = date and time("2026-03-28T08:30:00+09:00@Asia/Tokyo")', true],
])('in Berlin, %s is %j', (source, value) => {
  expect(feel(source, {}, BERLIN)).toEqual(value);
});

test('now() tells the two hours apart that have one name when the clocks go back', () => {
  const since = (text) => feel('now() - @"2026-10-25T00:00:00Z"', {}, at(text));
  expect([since('2026-10-25T00:30:00Z'), since('2026-10-25T01:30:00Z')]).toEqual(['PT30M', 'PT1H30M']);
});

test.each([
  ['2026-07-01', '2026-06-30T22:00Z'],
  ['2026-07-01T09:00:00', '2026-07-01T07:00Z'],
  ['2026-07-01T09:00:00Z', '2026-07-01T09:00Z'],
  ['2026-07-01T09:00:00-0500', '2026-07-01T14:00Z'],
  ['2026-07-01T09:00:00[Asia/Tokyo]', '2026-07-01T00:00Z'],
  ['2026-07-01T09:00:00@Asia/Tokyo', '2026-07-01T00:00Z'],
  ['2026-07-01T09:00:00+09:00[Asia/Tokyo]', '2026-07-01T00:00Z'],
  ['2026-07-01[Asia/Tokyo]', '2026-06-30T15:00Z'],
  ['R2/2026-07-01T09:00:00[Europe/Paris]/P1D', '2026-07-01T07:00Z'],
  ['P2D', '2026-03-29T22:30Z'],
  ['PT48H', '2026-03-29T23:30Z'],
])('the timer %s is due at %s', (text, due) => {
  expect(iso(readSchedule(text, BERLIN).at)).toBe(due);
});

test.each([
  '2026-07-01T09:00:00[Mars/Olympus]',
  '2026-07-01T09:00:00@',
  'R0/P1D',
  'R2/2026-07-01',
  'R/P1D/P1D',
])('%s is no timer', (text) => {
  expect(() => readSchedule(text, BERLIN)).toThrow('is not an ISO 8601');
});

test.each([
  ['R/2026-03-28T09:00:00/P1D', '2026-03-28T08:00:00Z', '2026-03-29T07:00Z'],
  ['R/2026-03-28T09:00:00/P1D', '2026-07-01T07:30:00Z', '2026-07-02T07:00Z'],
  ['R/2026-03-28T09:00:00/P1M', '2030-01-01T00:00:00Z', '2030-01-28T08:00Z'],
  ['R/2026-03-28T09:00:00Z/P1D', '2026-03-28T09:00:00Z', '2026-03-29T09:00Z'],
  ['R/2026-03-07T09:00:00@America/New_York/P1W', '2026-03-07T14:00:00Z', '2026-03-14T13:00Z'],
  ['R/2026-03-28T09:00:00/PT0.5S', '2027-03-28T08:00:59.600Z', '2027-03-28T08:01Z'],
])('the cycle %s keeps its time of day: after %s it ticks at %s', (text, now, next) => {
  const { at: first, repeat } = readSchedule(text, BERLIN);
  expect(iso(nextTick(first, repeat, at(now)).at)).toBe(next);
});
