import { createContext, Script } from 'node:vm';
import { dateAndTime, evaluate, date as feelDate, parseExpression, type Warning } from 'feelin';
import { LRUCache } from 'lru-cache';
import { SignoffError } from '../base/errors.js';
import { mapValues, own, unique, type Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import { asFeel } from './dates.js';
import { childrenOf, type SyntaxNode, shortcut } from './feel-shortcut.js';
import type { EvaluationOptions, Reads } from './reads.js';

const TIME_LIMIT_MS = 900;
const PATTERN_FUNCTIONS = ['matches', 'replace', 'split'];

export function analyseFeel(source: string): Reads {
  const reads: Reads = { names: [], guarded: [], free: [], paths: [] };
  const textOf = (node: SyntaxNode | null): string =>
    node ? source.slice(node.from, node.to).replace(/\s+/g, ' ') : '';

  const read = (node: SyntaxNode, inFilter: boolean): void => {
    const name = textOf(node);
    // Inside a filter a bare name may be a property of the item, which only the data can tell.
    if (inFilter || isGuarded(node, textOf)) reads.guarded.push(name);
    reads.names.push(name);
    if (!inFilter) reads.free.push(name);
    if (node.parent?.name === 'PathExpression') reads.paths.push([name, textOf(node.parent.lastChild)]);
  };

  const walk = (node: SyntaxNode, bound: string[], inFilter: boolean): void => {
    assertAllowed(node, textOf);
    if (node.name === 'Type') return;
    if (node.name === 'VariableName') {
      for (const part of childrenOf(node)) assertAllowed(part, textOf);
      if (!bound.includes(textOf(node))) read(node, inFilter);
      return;
    }
    let names = bound;
    for (const [index, child] of childrenOf(node).entries()) {
      if (index === 0 && node.name === 'FunctionInvocation') continue;
      const filtering = index > 0 && node.name === 'FilterExpression';
      walk(child, filtering ? [...names, 'item'] : names, inFilter || filtering);
      names = [...names, ...bindingsOf(child).map(textOf)];
    }
  };

  if (!source) throw new Error('the expression is empty');
  walk(parseExpression(source, {}, undefined).topNode, [], false);
  return { ...reads, names: unique(reads.names) };
}

/** The names that a node defines for the siblings after it. */
function bindingsOf(node: SyntaxNode): (SyntaxNode | null)[] {
  if (node.name === 'InExpressions') return node.getChildren('InExpression').flatMap(bindingsOf);
  return node.name === 'InExpression' || node.name === 'ContextEntry' ? [node.firstChild] : [];
}

function isGuarded(name: SyntaxNode, textOf: (node: SyntaxNode | null) => string): boolean {
  const { parent } = name;
  return parent?.name === 'Comparison' && [parent.firstChild, parent.lastChild].map(textOf).includes('null');
}

function assertAllowed(node: SyntaxNode, textOf: (node: SyntaxNode | null) => string): void {
  if (node.type.isError) {
    const found = textOf(node) || textOf(node.nextSibling);
    const hint = /^[&|!]/.test(found) ? '. FEEL writes and, or and not(…)' : '';
    throw new Error(
      found ? `unexpected ${quote(found)} at character ${node.from + 1}${hint}` : 'it is incomplete',
    );
  }
  // The grammar reads `a == 1` as `a` compared with the test `= 1`, which gives null whatever `a` is.
  if (node.name === 'CompareOp' && node.nextSibling?.firstChild?.name === 'CompareOp') {
    throw new Error(`FEEL compares with =, !=, <, <=, > and >=, at character ${node.from + 1}`);
  }
  if (node.name === 'FunctionDefinition') throw new Error('function definitions are not allowed');
  if (node.name === 'IterationContext' && (node.getChild('..') || textOf(node).match(/^\[.*\.\..*\]$/))) {
    throw new Error('loops over ranges are not allowed');
  }
  // feelin reads `x in [1..5] and y` as `x in ([1..5] and y)`, which is never what was meant.
  if (node.parent?.name.endsWith('PositiveUnaryTest') && /^(Con|Dis)junction$/.test(node.name)) {
    throw new Error('put parentheses around the "in" test that comes before "and" or "or"');
  }
  if (node.name !== 'FunctionInvocation') return;
  const name = textOf(node.firstChild);
  if (evaluate(name, {}).warnings.length > 0) throw new Error(`there is no function ${quote(name)}`);
  const pattern = node.getChild('PositionalParameters')?.firstChild?.nextSibling;
  if (PATTERN_FUNCTIONS.includes(name) && pattern?.name !== 'StringLiteral') {
    throw new Error(`the pattern of ${name}() must be a literal, given as the second argument`);
  }
}

/** `names` holds only what the source reads: feelin copies and tokenises every name that it is given. */
export function evaluateFeel(source: string, names: Values, options: EvaluationOptions): unknown {
  const context = contextFor(source, names, options);
  const quick = shortcut(source, context);
  if (quick !== undefined) return JSON.parse(JSON.stringify(quick));
  // Without a call, a filter or a loop the work is bounded by the source, and the watchdog is not worth its cost.
  const mayBeSlow = /[([{]|\bin\b|\*\*/.test(source);
  const work = (): unknown => {
    const { value, warnings } = evaluate(source, context);
    const fault = warnings.find((warning) => isFault(warning, source, options));
    if (fault) throw new Error(fault.message);
    if (options.strict) assertComparable(source, context);
    return JSON.parse(JSON.stringify(value ?? null), storableText);
  };
  return mayBeSlow ? withTimeLimit(work, source) : work();
}

/** An escape, or cutting text in two, can make characters that PostgreSQL cannot hold. */
function storableText(_: string, value: unknown): unknown {
  return typeof value === 'string' ? value.toWellFormed().replaceAll('\0', '\uFFFD') : value;
}

function contextFor(source: string, names: Values, { now, fields }: EvaluationOptions): Values {
  const instant = new Date(now).toISOString();
  const context = mapValues(names, (value, name) => {
    const field = own(fields, name);
    return field ? asFeel(value, field) : value;
  });
  if (/\bnow\s*\(/.test(source)) context.now = (): unknown => dateAndTime(instant);
  if (/\btoday\s*\(/.test(source)) context.today = (): unknown => feelDate(instant.slice(0, 10));
  return context;
}

function isFault(warning: Warning, source: string, { strict, fields }: EvaluationOptions): boolean {
  if (warning.type === 'NO_VARIABLE_FOUND') return false;
  if (warning.type === 'NO_CONTEXT_ENTRY_FOUND' || warning.type === 'NO_PROPERTY_FOUND') {
    const isOfSkipped = !!fields && warning.details.values.target === null;
    return strict && !isOfSkipped && !/\bnull\b/.test(source);
  }
  return strict || !warning.message.includes("'null'");
}

/** feelin answers false, with no warning, when it orders unlike things such as `"many" > 3`. */
function assertComparable(source: string, context: Values): void {
  for (const operands of orderings.memo(source)) {
    const values = operands
      .map((operand) => evaluate(operand, context).value)
      .filter((value) => value !== null);
    if (unique(values.map((value) => typeof value)).length > 1) {
      throw new Error(
        `${values.map(quote).join(' and ')} are of different types, and cannot be compared. Convert text with number() or date()`,
      );
    }
  }
}

/** The operands of each `<`, `>` and `between` in a source. */
const orderings = new LRUCache<string, string[][]>({
  max: 5000,
  memoMethod: (source: string): string[][] => {
    const textOf = (node: SyntaxNode): string => source.slice(node.from, node.to);
    const find = (node: SyntaxNode): string[][] => {
      const children = childrenOf(node);
      const orders = node.name === 'Comparison' && /^([<>]|between)/.test(children.map(textOf)[1] ?? '');
      const operands = children.filter((_, index) => index % 2 === 0).map(textOf);
      return [...(orders ? [operands] : []), ...children.flatMap(find)];
    };
    return find(parseExpression(source, {}, undefined).topNode);
  },
});

const sandbox = createContext({});
const invocation = new Script('work()');

/** `vm` serves here only as a watchdog that can interrupt synchronous code. */
function withTimeLimit(work: () => unknown, source: string): unknown {
  sandbox.work = work;
  try {
    return invocation.runInContext(sandbox, { timeout: TIME_LIMIT_MS });
  } catch (error) {
    if (Object(error).code !== 'ERR_SCRIPT_EXECUTION_TIMEOUT') throw error;
    throw new SignoffError(
      'limit_exceeded',
      `The expression ${quote(source)} ran for too long. Give it less data.`,
    );
  } finally {
    sandbox.work = undefined;
  }
}
