import { expect, test } from 'vitest';
import { evaluate, holds, parse } from '../../src/expressions/expression.js';
import { compileJuelText, compileValue } from '../../src/expressions/template.js';
import { violations } from '../../src/schema/validate.js';
import { randomness } from '../invariants/random.js';
import { CLOCK, decide, feel, juel } from './feel.js';
import { abs, compare, minus, over, plus, rational, remainder, round, times, to34 } from './rational.js';

const CASES = Number(process.env.SEQUENCES ?? 1000) / 2;
const OPERATORS = { '+': plus, '-': minus, '*': times, '/': over };
const ROUNDINGS = {
  decimal: 'half even',
  floor: 'floor',
  ceiling: 'ceiling',
  ...Object.fromEntries(['up', 'down', 'half up', 'half down'].map((mode) => [`round ${mode}`, mode])),
};
const ORDERS = { '<': [-1], '<=': [-1, 0], '>': [1], '>=': [0, 1], '!=': [-1, 1] };

/** Makes random terms of one language, each as `[source, its value]`. Half of their numbers are variables. */
function termsOf(language, seed) {
  const { pick, chance } = randomness(seed);
  const names = {};
  const digits = (count) => Array.from({ length: count }, () => pick([...'01234556789'])).join('');
  const leaf = () => {
    const fraction = digits(pick([0, 1, 2, 2, 2, 3, 6]));
    const text = `${chance(0.2) ? '-' : ''}${BigInt(digits(pick([1, 1, 2, 3, 4, 9])))}${fraction && `.${fraction}`}`;
    const name = `v${Object.keys(names).length}`;
    names[name] = Number(text);
    return [chance(0.5) ? name : `(${text})`, rational(text)];
  };
  const term = (depth) => {
    if (depth === 0) return leaf();
    const [[a, x], [b, y]] = [term(depth - 1), term(pick([0, depth - 1]))];
    const symbol = pick(y[0] === 0n ? ['+', '-', '*'] : Object.keys(OPERATORS));
    const [name, places] = [pick(Object.keys(ROUNDINGS)), pick([-1, 0, 1, 2, 2, 5])];
    const operation = () => [`(${a} ${symbol} ${b})`, OPERATORS[symbol](x, y)];
    const others = {
      juel: [
        () => [`-(${a})`, minus([0n, 1n], x)],
        y[0] && (() => [`(${a} % ${b})`, remainder(x, y, 'down')]),
      ],
      feel: [
        () => [`${name}(${a}, ${places})`, round(x, places, ROUNDINGS[name])],
        () => [`${name}(${a}, ${places})`, round(x, places, ROUNDINGS[name])],
        () => [`sum(${a}, ${b})`, plus(x, y)],
        () => [`product([${a}, ${b}])`, times(x, y)],
        () => [`${pick(['mean', 'median'])}(${a}, ${b})`, over(to34(plus(x, y)), [2n, 1n])],
        () => [`max(${a}, ${b})`, compare(x, y) > 0 ? x : y],
        () => [`abs(${a})`, abs(x)],
        () => [`(${a} ** 2)`, times(x, x)],
        () => [`number(string(${a}))`, x],
        y[0] && (() => [`modulo(${a}, ${b})`, remainder(x, y, 'floor')]),
      ],
    };
    const [source, exact] = (chance(0.6) ? operation : pick(others[language].filter(Boolean)))();
    return [source, to34(exact)];
  };
  return { names, pick, term: () => term(pick([1, 2, 3])) };
}

const inText = {
  feel: (source) => compileValue(`{{ ${source} }}`),
  juel: (source) => compileJuelText(`\${${source}}\${''}`),
};

test.each(['feel', 'juel'])('%s computes each of the 34 digits that exact fractions give', (language) => {
  for (let seed = 0; seed < CASES; seed++) {
    const { names, term } = termsOf(language, seed);
    const [source, exact] = term();
    const digits = evaluate(inText[language](source), { names, ...CLOCK });
    expect(compare(rational(digits), exact), `${source} of ${JSON.stringify(names)} gave ${digits}`).toBe(0);
  }
});

test.each(['feel', 'juel'])('%s compares as exact fractions do, also with its own digits', (language) => {
  for (let seed = 0; seed < CASES; seed++) {
    const { names, pick, term } = termsOf(language, seed);
    const [[a, x], other] = [term(), term()];
    const digits = evaluate(inText[language](a), { names, ...CLOCK });
    const near = digits.includes('.') ? `${digits}1` : `${digits}.001`;
    const [b, y] = pick([other, [digits, x], [near, to34(rational(near))]]);
    const [symbol, signs] = pick([...Object.entries(ORDERS), [language === 'feel' ? '=' : '==', [0]]]);
    const source = `${a} ${symbol} ${b}`;
    expect(holds(parse(language, source), { names, ...CLOCK }), source).toBe(signs.includes(compare(x, y)));
  }
});

test.each(['feel', 'juel'])('a result of %s is the nearest JSON number, or else an error', (language) => {
  const outcomes = new Set();
  for (let seed = 0; seed < CASES; seed++) {
    const { names, term } = termsOf(language, seed);
    const [source, exact] = term();
    const scope = { names, ...CLOCK };
    const nearest = Number(evaluate(inText[language](source), scope));
    const isNear = compare(abs(minus(rational(nearest), exact)), rational('0.0005')) < 0;
    outcomes.add(isNear);
    if (isNear) expect(evaluate(parse(language, source), scope), source).toBe(nearest);
    else
      expect(() => evaluate(parse(language, source), scope), source).toThrow(
        'more digits than a JSON number',
      );
  }
  expect(outcomes.size).toBe(2);
});

test('amounts add up to their total, and cents are whole', () => {
  expect([decide('128.92 + 269.52 + 601.56 >= 1000'), juel('128.92 + 269.52 + 601.56 >= 1000')]).toEqual([
    true,
    true,
  ]);
  expect([feel('floor(19.99 * 100)'), juel('price * 100', { price: '19.99' })]).toEqual([1999, 1999]);
  expect(
    feel('[0.1 + 0.2 in [0..0.3], list contains([0.3], 0.1 * 3), distinct values([1.10, 1.1, 3.3 / 3])]'),
  ).toEqual([true, true, [1.1]]);
});

test('a number that JSON cannot hold is an error as a result, and exact in a condition or as text', () => {
  expect(() => feel('{id: 9007199254740992 + 1}')).toThrow(/it gives 9007199254740993, .* keep it as text/);
  expect(() => juel('12345678901234567.89')).toThrow('it gives 12345678901234567.89');
  expect([feel('string(9007199254740992 + 1)'), juel('9007199254740993 > 9007199254740992')]).toEqual([
    '9007199254740993',
    true,
  ]);
  expect([feel('100 / 3'), feel('-0.0'), juel('0 * -1')]).toEqual([33.333333333333336, 0, 0]);
  expect(feel('n', { n: 1.7976931348623157e308 })).toBe(1.7976931348623157e308);
});

test.each([
  '10 ** 7000 > 1',
  'exp(1e9) > 1',
  '1e6000 * 1e6000 > 1',
  '9 ** (9 ** 99) > 1',
  'product(1e6000, 1e6000) > 1',
])('%s is too large, and is not taken for infinity', (source) =>
  expect(() => decide(source)).toThrow('too large to compute with'),
);

test('an expression that is stopped inside a logarithm leaves later arithmetic as it was', () => {
  const many = Array.from({ length: 1000 }, (_, index) => index + 2);
  expect(() => feel('for a in many, b in many return log(a * b)', { many })).toThrow('ran for too long');
  expect([feel('string(2 / 3)'), feel('string(1e40 + 1)')]).toEqual([
    `0.${'6'.repeat(33)}7`,
    `1${'0'.repeat(40)}`,
  ]);
});

test('multipleOf is decimal', () => {
  const cents = { type: 'number', multipleOf: 0.01 };
  expect([19.99, 0.07, 4100.1, 1e21].flatMap((amount) => violations(cents, amount))).toEqual([]);
  expect(violations(cents, 19.995)).toEqual([{ path: [], message: 'must be multiple of 0.01, not 19.995.' }]);
});
