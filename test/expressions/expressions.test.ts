import { expect, test } from 'vitest';
import { evaluate, holds, parse } from '../../src/expressions/expression.js';
import { compileValue } from '../../src/expressions/template.js';
import { failure } from '../support/run.js';

const clock = { now: Date.UTC(2026, 7, 28), timeZone: 'UTC' };
const names = { n: 3, text: '3', yes: true, list: ['a', 'b'], none: [], order: { total: 10 }, 天数: 5 };
const decide = (kind, source) => holds(parse(kind, source), { names, ...clock });

test.each([
  ['juel', "yes == 'true' && n == '3' and text eq 3"],
  ['juel', 'n * 2 + 1 gt 6 or missing != null'],
  ['juel', 'order.total >= 10 && order["total"] lt 11'],
  ['juel', 'list.size() == 2 && empty none && not empty list && empty missing'],
  ['juel', '天数>=3 && text="3" && n <> 4'],
  ['feel', '(n in [1..5]) and list contains(list, "a") and missing = null'],
  ['feel', 'every x in list satisfies string length(x) = 1'],
  ['feel', 'today() = date("2026-08-28")'],
])('%s: %s', (kind, source) => {
  expect(decide(kind, source)).toBe(true);
});

test.each([
  ['juel', 'missing > 3', 'missing_variable'],
  ['feel', 'not(missing)', 'missing_variable'],
  ['feel', 'count > 3', 'missing_variable'],
  ['juel', 'constructor > 1', 'missing_variable'],
  ['juel', 'order.totl > 3', 'invalid_arguments'],
  ['feel', 'order.totl > 3', 'invalid_arguments'],
  ['juel', 'list > 3', 'invalid_arguments'],
  ['feel', 'text > 1', 'invalid_arguments'],
  ['feel', 'text between 1 and 5', 'invalid_arguments'],
  ['feel', 'n', 'invalid_arguments'],
])('%s: %s is %s, never quietly false', (kind, source, code) => {
  expect(failure(() => decide(kind, source))).toMatch(new RegExp(`^${code}`));
});

test.each([
  ['juel', 'bean.check(n)', /foreign code/],
  ['feel', 'function(x) x', /function definitions/],
  ['feel', 'for i in 1..1000000000 return i', /loops over ranges/],
  ['feel', 'matches(text, text)', /must be a literal/],
  ['feel', 'n in [1..5] or yes', /put parentheses/],
  ['feel', 'n in ["a"] and yes', /put parentheses/],
  ...['==', '===', '!==', '<>', '=>', '=<'].map((sign) => [
    'feel',
    `n ${sign} 1 and yes`,
    /compares with =, !=/,
  ]),
  ...['yes && yes', 'yes || yes', '!yes'].map((source) => ['feel', source, /FEEL writes and, or and not/]),
  ['feel', 'nope(1)', /no function "nope"/],
])('%s: %s is refused when it is read', (kind, source, cause) => {
  expect(() => parse(kind, source)).toThrow(cause);
});

test('an expression that would run for ever is stopped', () => {
  const slow = parse('feel', 'matches(s, "^(a+)+$")');
  expect(failure(() => holds(slow, { names: { s: `${'a'.repeat(60)}!` }, ...clock }))).toMatch(
    /^limit_exceeded/,
  );
});

test.each([
  ['{{ none }}', null],
  ['{{ none }} EUR', null],
  ['USD {{ none }}', null],
  ['DE{{ none }}-{{ n }}', null],
  ['{{ n }} EUR', '3 EUR'],
  ['Approved: {{ none }}', 'Approved: '],
])("in a write's input, %s is %j", (template, value) => {
  const scope = { names: { ...names, none: null }, ...clock, isForWrite: true };
  expect(evaluate(compileValue(template), scope)).toBe(value);
});

test('a number that was rounded to some places has them all as text', () => {
  const template = compileValue(
    '{{ decimal(19.9, 2) }} {{ string(round up(3, 2)) }} {{ decimal(19.9, 2) + 0 }}',
  );
  expect(evaluate(template, { names, ...clock })).toBe('19.90 3.00 19.9');
});

test('a YAML value is FEEL after =, a template inside {{ }}, and otherwise itself', () => {
  const values = ['= n + 1', '{{ n }} of {{ list }}', 5, 'x = y'];
  expect(values.map((value) => evaluate(compileValue(value), { names, ...clock }))).toEqual([
    4,
    '3 of ["a","b"]',
    5,
    'x = y',
  ]);
});
