import { evaluate as feelin } from 'feelin';
import { expect, test } from 'vitest';
import { randomness } from '../invariants/random.js';
import { feel } from './feel.js';
import { NAMES, SOURCES } from './feelin-cases.js';

// Compares our FEEL with feelin, another implementation, which earlier releases used and stored graphs were written
// for.

/** Converts a value to JSON, and drops the last digits of numbers, in which binary and decimal arithmetic differ. */
const comparable = (value) =>
  JSON.parse(JSON.stringify(value ?? null), (_, item) =>
    typeof item === 'number' ? Number(item.toPrecision(13)) + 0 : item,
  );

test('each operator and function gives what feelin gives', () => {
  const names = {
    ...NAMES,
    conditions: null,
    gone: null,
    price: null,
    sku: null,
    total: null,
    partial: null,
  };
  const results = (run) => Object.fromEntries(SOURCES.map((source) => [source, comparable(run(source))]));
  expect(results((source) => feel(source, names))).toEqual(results((source) => feelin(source, names).value));
});

test('random expressions give what feelin gives', () => {
  const { pick } = randomness(1);
  const GRAMMAR = {
    N: [
      ...['a', 'b', 'o.n', '2', '0.25', '-3', 'null'],
      ...['(N + N)', '(N - N)', '(N * N)', '(N / 4)', '(if B then N else N)', 'abs(N)', 'floor(N)', 'L[I]'],
      ...['sum(L)', 'max(L)', 'count(L)', 'string length(S)', '{k: N, m: k * 2}.m'],
    ],
    I: ['1', '2', '-1'],
    S: [
      's',
      '""',
      '"ab"',
      '(S + S)',
      'string(N)',
      'upper case(S)',
      'substring(S, I)',
      'substring after(S, "a")',
    ],
    B: [
      ...['true', 'false', '(N < N)', '(N >= N)', '(N = N)', '(S != S)', '(S < S)', '(B and B)', '(B or B)'],
      ...['not(B)', '(N in [0..2))', '(N in (1, 2, > 5))', '(N between 0 and 4)', 'contains(S, S)'],
      ...['(some x in L satisfies x > N)', '(every x in L satisfies x != N)', 'list contains(L, N)'],
    ],
    L: [
      ...['list', '[]', '[N, N]', 'L[item > N]', '(for x in L return x + N)', 'append(L, N)', 'reverse(L)'],
      ...['distinct values(L)', 'sublist(L, 2)', 'flatten([L, L])'],
    ],
  };
  const SYMBOL = /\b[NISBL]\b/g;
  const grow = (symbol, depth) => {
    const forms = GRAMMAR[symbol].filter((form) => depth > 0 || !form.match(SYMBOL));
    return pick(forms).replace(SYMBOL, (inner) => grow(inner, depth - 1));
  };
  const number = () => pick([0, 1, -2, 0.5, 7.75, 1000, null]);
  for (let count = 0; count < Number(process.env.SEQUENCES ?? 1000); count++) {
    const source = grow(pick(['N', 'S', 'B', 'L']), pick([1, 2, 3]));
    const names = {
      a: number(),
      b: number(),
      o: { n: number() },
      s: pick(['', 'cab']),
      list: [4, -1, 4, 0.5],
    };
    expect(comparable(feel(source, names)), `${source} of ${JSON.stringify(names)}`).toEqual(
      comparable(feelin(source, names).value),
    );
  }
});
