import { expect, test } from 'vitest';
import { evaluateLeniently, parse } from '../../src/expressions/expression.js';
import { CLOCK, decide, feel } from './feel.js';

const names = {
  lines: [
    { sku: 'ab', open: true, price: '150.00' },
    { sku: 'cd', open: false, price: 20 },
  ],
  none: null,
};

test.each([
  ['1e3 + 1.5e-1', 1000.15],
  ['- 1', -1],
  ['median(10, 9, 100)', 10],
  ['mode(2.5, 1.5, 1.5, 2.5)', [1.5, 2.5]],
  ['round half up(1.005, 2)', 1.01],
  ['round up(1.2)', 2],
  ['number(2.5)', 2.5],
  ['string(0.00000001)', '0.00000001'],
  ['lines[open].sku', ['ab']],
  ['lines[starts with(sku, "c")].sku', ['cd']],
  ['lines[not(item.open)].sku', ['cd']],
  ['[true, null, false][item != true]', [null, false]],
  ['[1] = [1, 2]', false],
  ['3 in ([1, 2], [3, 4])', true],
  ['3 in (? > 2, 0)', true],
  ['"many" >= 3', null],
  ['remove([1, 2, 3], -1)', [1, 2]],
  ['substring("a😀b", -2)', '😀b'],
  ['sort(["b", "c", "a"])', ['a', 'b', 'c']],
  ['max(@"2026-01-01", @"2026-03-01")', '2026-03-01'],
  ['list contains([@"2026-01-01"], date("2026-01-01"))', true],
  ['@"P200D" = @"P210D"', false],
  ['[@"PT8H" * 2.5, 3 * @"P1M", @"P1D" / 4, @"P1D" / @"PT8H", -@"P1D"]', ['PT20H', 'P3M', 'PT6H', 3, '-P1D']],
  ['@"2026-01-01T12:00:00Z" - @"2026-01-01T12:00:00+02:00"', 'PT2H'],
  ['years and months duration(@"2024-03-15", @"2026-02-14")', 'P1Y10M'],
  ['time(10, 0, 1.5)', '10:00:01.5'],
  [
    '[during(5, [1..9]), starts(1, (1..9]), finishes([5..9], [1..9]), coincides([1..5], [1..5))]',
    [true, false, true, false],
  ],
  [
    '[overlaps before([1..5], [3..8]), overlaps after([1..5], [3..8]), started by([1..9], 1)]',
    [true, false, true],
  ],
  ['[before(< 3, 5), before(> 3, 5), includes(> 3, > 4)]', [true, false, true]],
  ['{"__proto__": {a: 1}, b: constructor}.b', null],
])('%s is %j, as DMN says', (source, value) => {
  expect(evaluateLeniently(parse('feel', source), { names, ...CLOCK })).toEqual(value);
});

test.each([
  ['1 + "1"', 'there is no + for 1 and "1"'],
  ['@"P1Y" + @"P1D"', 'there is no + for P1Y and P1D'],
  ['number("")', '"" is not a number'],
  ['number("1.000,5", " ", ",")', 'is not a number'],
  ['modulo(1, 0)', 'divides by zero'],
  ['sqrt(-1)', '-1 has no square root'],
  ['decimal(1, 1e9)', 'a scale is between'],
  ['floor(1, 2, 3)', 'floor takes (n, scale)'],
  ['floor(x: 1)', 'floor takes (n, scale)'],
  ['date("2026-02-30")', '"2026-02-30" is not a valid date'],
  ['date(2026, 13, 1)', '2026, 13, 1 is not a valid date'],
  ['time(25, 0, 0)', 'is not a valid time'],
  ['@"2026-01-01T10:00:00@Mars/Olympus"', 'is no date, time or duration'],
  ['duration("P1W")', 'is not a valid duration'],
  ['matches("a", "(")', 'is not a valid pattern'],
  ['string join([1])', 'takes texts'],
  ['context([{key: "a", value: 1}, {key: "a", value: 2}])', 'the key "a" twice'],
  ['for i in (1..1000000000] return i', 'loops over ranges'],
  ['[1.."a"]', 'are of different types'],
])('%s is an error, and not null', (source, cause) => {
  expect(() => feel(source)).toThrow(cause);
});

test.each([
  ['none + 1 > 2', 'there is no + for null and 1'],
  ['now() > date("2026-01-01")', 'are of different types'],
  ['today() > "2026-01-01"', 'are of different types'],
  ['count(lines[sku > 5]) > 0', '"ab" and 5 are of different types'],
  ['count(lines[item.prise > 5]) > 0', 'item has no "prise"'],
])('the condition %s is an error, and not false', (source, cause) => {
  expect(() => decide(source, names)).toThrow(cause);
});

test('a condition may test for null before it computes, and may compare the amounts that a list has as text', () => {
  expect(decide('none != null and none + 1 > 2', names)).toBe(false);
  expect(decide('lines[price > 100].sku = ["ab"]', names)).toBe(true);
});

test('a key with a hyphen is one name where the data has it, and a subtraction where it has not', () => {
  const [source, b] = ['o.a-b', 1];
  expect([feel(source, { o: { a: 3 }, b }), feel(source, { o: { a: 3, 'a-b': 9 }, b })]).toEqual([2, 9]);
});

test('a value that doubles again and again is stopped', () => {
  const entries = Array.from({ length: 60 }, (_, index) => `a${index + 1}: [a${index}, a${index}]`);
  expect(() => feel(`{a0: 1, ${entries}}`)).toThrow('ran for too long');
});
