import { LRUCache } from 'lru-cache';
import { Decimal, decimalOf, finite, resultNumber } from '../base/decimal.js';
import { isValues, own, unique, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { EvaluationOptions, Reads } from './expression.js';
import { type JuelNode, parseJuel } from './juel-syntax.js';

const trees = new LRUCache<string, JuelNode>({ max: 5000, memoMethod: parseJuel });

export function analyseJuel(source: string): Reads {
  const reads: Reads = { names: [], guarded: [], free: [], paths: [] };
  const walk = (node: JuelNode, guarded: boolean): void => {
    if (node.type === 'name') {
      reads.names.push(node.name);
      if (guarded) reads.guarded.push(node.name);
    }
    if (node.type !== 'apply') return;
    const guards = isGuard(node.operator, node.operands) || (guarded && node.operator === '.');
    for (const operand of node.operands) walk(operand, guards);
  };
  walk(trees.memo(source), false);
  return { ...reads, names: unique(reads.names), free: unique(reads.names) };
}

function isGuard(operator: string, operands: JuelNode[]): boolean {
  const withNull = operands.some((operand) => operand.type === 'value' && operand.value === null);
  return operator === 'empty' || (withNull && (operator === '==' || operator === '!='));
}

export function evaluateJuel(source: string, names: Values, { strict, inText }: EvaluationOptions): unknown {
  const compute = (node: JuelNode | undefined, lenient: boolean): unknown => {
    if (!node) return null;
    if (node.type === 'value') return node.digits ? finite(decimalOf(node.digits)) : node.value;
    if (node.type === 'name') return own(names, node.name) ?? null;
    const { operator, operands } = node;
    const at = (index: number): unknown => compute(operands[index], lenient || isGuard(operator, operands));
    if (operator === '&&') return truth(at(0)) && truth(at(1));
    if (operator === '||') return truth(at(0)) || truth(at(1));
    if (operator === '?') return truth(at(0)) ? at(1) : at(2);
    if (operator === '.') return property(at(0), at(1), lenient);
    return OPERATORS[operator](at(0), at(1));
  };
  const value = compute(trees.memo(source), !strict);
  if (inText && isNumber(value)) return number(value).toFixed();
  return value instanceof Decimal ? resultNumber(value) : value;
}

type Strict = Exclude<Extract<JuelNode, { type: 'apply' }>['operator'], '&&' | '||' | '?' | '.'>;

const OPERATORS: Record<Strict, (left: unknown, right: unknown) => unknown> = {
  '==': (left, right) => equal(left, right),
  '!=': (left, right) => !equal(left, right),
  '<': (left, right) => compare(left, right) < 0,
  '<=': (left, right) => compare(left, right) <= 0,
  '>': (left, right) => compare(left, right) > 0,
  '>=': (left, right) => compare(left, right) >= 0,
  '+': (left, right) => finite(number(left).plus(number(right))),
  '-': (left, right) => finite(number(left).minus(number(right))),
  '*': (left, right) => finite(number(left).times(number(right))),
  '/': (left, right) => finite(number(left).dividedBy(divisor(right))),
  '%': (left, right) => number(left).modulo(divisor(right)),
  '!': (operand) => !truth(operand),
  negate: (operand) => number(operand).negated(),
  empty: (operand) => operand === null || (isSized(operand) && size(operand) === 0),
  size: (operand) => size(operand),
  contains: (whole, part) =>
    Array.isArray(whole) ? whole.some((item) => equal(item, part)) : String(whole).includes(String(part)),
};

function property(owner: unknown, key: unknown, lenient: boolean): unknown {
  const value = Array.isArray(owner)
    ? owner[number(key).toNumber()]
    : isValues(owner) && !isNumber(owner)
      ? own(owner, String(key))
      : undefined;
  if (value === undefined && !lenient)
    throw new Error(`${describeValue(owner)} has no ${describeValue(key)}`);
  return value ?? null;
}

function truth(value: unknown): boolean {
  const text = typeof value === 'boolean' || typeof value === 'string' ? String(value).toLowerCase() : '';
  if (text !== 'true' && text !== 'false')
    throw new Error(`${describeValue(value)} is neither true nor false`);
  return text === 'true';
}

/** Data holds JSON numbers, and literals and results are decimals. */
function isNumber(value: unknown): value is number | Decimal {
  return typeof value === 'number' || value instanceof Decimal;
}

function isNumeric(value: unknown): boolean {
  return isNumber(value) || (typeof value === 'string' && /^\s*-?\d+(\.\d+)?\s*$/.test(value));
}

function number(value: unknown): Decimal {
  if (!isNumeric(value)) throw new Error(`${quote(value)} is not a number`);
  return value instanceof Decimal ? value : finite(decimalOf(String(value).trim()));
}

function divisor(value: unknown): Decimal {
  if (number(value).isZero()) throw new Error('it divides by zero');
  return number(value);
}

function describeValue(value: unknown): string {
  return isNumber(value) ? String(value) : quote(value);
}

/** Forms submit text, so `true` equals `'true'` and 3 equals `'3'`. Two strings are still compared as strings. */
export function equal(left: unknown, right: unknown): boolean {
  if (isNumber(left) || isNumber(right))
    return isNumeric(left) && isNumeric(right) && number(left).equals(number(right));
  if (typeof left === 'object' || typeof right === 'object')
    return JSON.stringify(left) === JSON.stringify(right);
  if (typeof left === typeof right) return left === right;
  return String(left).toLowerCase() === String(right).toLowerCase();
}

function compare(left: unknown, right: unknown): number {
  const areTexts = typeof left === 'string' && typeof right === 'string';
  if (areTexts && !(isNumeric(left) && isNumeric(right))) return Number(left > right) - Number(left < right);
  return number(left).comparedTo(number(right));
}

function isSized(value: unknown): value is string | object {
  return typeof value === 'string' || (typeof value === 'object' && value !== null && !isNumber(value));
}

function size(value: unknown): number {
  if (!isSized(value)) throw new Error(`${describeValue(value)} has no size`);
  return typeof value === 'string' ? value.length : Object.keys(value).length;
}
