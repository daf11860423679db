import { evaluate } from 'feelin';
import { expect, test } from 'vitest';
import { shortcut } from '../../src/expressions/feel-shortcut.js';
import { randomness } from '../engine/random-graph.js';

const VALUES = [0, 1, -2, 0.1, 1e308, '', 'a', '1', true, false, null, [], [1], { n: 2 }, { 'n-a': 5, n: 1 }];
const LEAVES = [
  'a',
  'b',
  'o.n',
  'o.m',
  'o.m.n',
  'a.n',
  'o.gone',
  'null',
  'true',
  '0',
  '2',
  '0.3',
  '-1',
  '"a"',
  '"\\n"',
];
const OPERATORS = [
  ' + ',
  '-',
  ' - ',
  ' * ',
  ' / ',
  ' ** ',
  ' < ',
  ' <= ',
  ' > ',
  ' >= ',
  ' = ',
  ' != ',
  ' and ',
  ' or ',
  ' in ',
];

test('whenever the shortcut gives a value, feelin gives the same with no warning', () => {
  const { pick } = randomness(1);
  const expression = (depth) =>
    depth === 0
      ? pick(LEAVES)
      : pick([
          () => pick(LEAVES),
          () => expression(depth - 1) + pick(OPERATORS) + expression(depth - 1),
          () => `(${expression(depth - 1)}${pick(OPERATORS)}${expression(depth - 1)})`,
          () => `if ${expression(depth - 1)} then ${expression(depth - 1)} else ${expression(depth - 1)}`,
        ])();
  const some = () => pick(pick([VALUES, VALUES.slice(0, 5), VALUES.slice(0, 5)]));
  const taken = new Set();
  for (let count = 0; count < Number(process.env.SEQUENCES ?? 1000) * 10; count++) {
    const source = expression(pick([1, 1, 2, 3]));
    const names = { a: some(), b: some(), o: { n: some(), m: some() } };
    const value = shortcut(source, names);
    if (value === undefined) continue;
    taken.add(source);
    expect(evaluate(source, names), `${source} of ${JSON.stringify(names)}`).toEqual({ value, warnings: [] });
  }
  expect(taken.size).toBeGreaterThan(300);
});

test('a key that feelin would read as one name is left to it', () => {
  expect([
    shortcut('o.a-b', { o: { a: 3 }, b: 1 }),
    shortcut('o.a-b', { o: { a: 3, 'a-b': 9 }, b: 1 }),
  ]).toEqual([2, undefined]);
});
