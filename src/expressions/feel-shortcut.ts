import { parseExpression } from 'feelin';
import { LRUCache } from 'lru-cache';
import { isValues, own, type Values } from '../base/values.js';

export type SyntaxNode = ReturnType<typeof parseExpression>['topNode'];

/** It gives undefined where the case is not a plain one. */
type Shortcut = (names: Values) => unknown;

const NONE: Shortcut = () => undefined;
/** How feelin parses depends on the data: with a key such as `a-b` or `end date`, those words are one name. */
const PLAIN_KEY = /^(?!(and|or|if|then|else|null|true|false)$)[a-z_]\w*$/i;

const ON_NUMBERS: Record<string, (a: number, b: number) => number | boolean> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
};

export function childrenOf(node: SyntaxNode): SyntaxNode[] {
  const children: SyntaxNode[] = [];
  for (let child = node.firstChild; child; child = child.nextSibling) children.push(child);
  return children;
}

/**
 * feelin parses the source anew for each evaluation, which takes longer than the rest of a step. Most expressions
 * are paths, sums and comparisons of plain values. This gives their value, and undefined for all else, and for
 * whatever feelin might warn of. A property test holds the two to the same answers.
 */
export function shortcut(source: string, names: Values): unknown {
  return isPlain(names) ? shortcuts.memo(source)(names) : undefined;
}

const shortcuts = new LRUCache<string, Shortcut>({
  max: 5000,
  memoMethod: (source: string): Shortcut => compile(parseExpression(source, {}, undefined).topNode, source),
});

/** Only JSON: no date, and no function in place of `now`. */
function isPlain(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isPlain);
  if (!isValues(value)) return typeof value !== 'function';
  return (
    value.constructor === Object &&
    Object.keys(value).every((key) => PLAIN_KEY.test(key) && isPlain(value[key]))
  );
}

function compile(node: SyntaxNode, source: string): Shortcut {
  const textOf = (part?: SyntaxNode): string => (part ? source.slice(part.from, part.to) : '');
  const [text, children] = [textOf(node), childrenOf(node)];
  const [first = NONE, second = NONE, third = NONE, fourth = NONE, , sixth = NONE] = children.map((child) =>
    compile(child, source),
  );
  switch (node.name) {
    case 'Expression':
      return children.length === 1 ? first : NONE;
    case 'ParenthesizedExpression':
      return second;
    case 'null':
    case 'BooleanLiteral':
    case 'NumericLiteral':
    case 'StringLiteral': {
      const value = /^(null|true|false|(0|[1-9]\d*)(\.\d+)?|"[^"\\\p{Cc}]*")$/u.test(text)
        ? JSON.parse(text)
        : undefined;
      return () => value;
    }
    case 'VariableName':
      return (names) => own(names, text);
    case 'PathExpression': {
      const key = textOf(children[2]);
      return (names) => {
        const target = first(names);
        return isValues(target) ? own(target, key) : undefined;
      };
    }
    case 'IfExpression':
      return (names) => {
        const condition = second(names);
        if (typeof condition !== 'boolean') return undefined;
        return condition ? fourth(names) : sixth(names);
      };
    case 'ArithmeticExpression':
    case 'Comparison':
    case 'Conjunction':
    case 'Disjunction': {
      const operator = textOf(children[1]);
      return children.length === 3 ? (names) => operate(operator, first(names), third(names)) : NONE;
    }
    default:
      return NONE;
  }
}

function operate(operator: string, a: unknown, b: unknown): unknown {
  if (a === undefined || b === undefined) return undefined;
  if (operator === '=' || operator === '!=') {
    const isDecided =
      a === null || b === null ? ![a, b].some(Array.isArray) : typeof a === typeof b && typeof a !== 'object';
    return isDecided ? (a === b) === (operator === '=') : undefined;
  }
  if (typeof a === 'number' && typeof b === 'number') {
    const value = own(ON_NUMBERS, operator)?.(a, b);
    return typeof value === 'number' && !Number.isFinite(value) ? undefined : value;
  }
  if (typeof a !== 'boolean' || typeof b !== 'boolean') return undefined;
  return own({ and: a && b, or: a || b }, operator);
}
