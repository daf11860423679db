import { evaluate, holds, parse } from '../../src/expressions/expression.js';

export const CLOCK = { now: Date.parse('2026-08-28T23:30:00Z'), timeZone: 'UTC' };

export const feel = (source, names = {}, scope = {}) =>
  evaluate(parse('feel', source), { names, ...CLOCK, ...scope });
export const juel = (source, names = {}) => evaluate(parse('juel', source), { names, ...CLOCK });
export const decide = (source, names = {}, scope = {}) =>
  holds(parse('feel', source), { names, ...CLOCK, ...scope });
