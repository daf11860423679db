import { messageOf, SignoffError } from '../base/errors.js';
import { isValues, mapValues, own, unique, type Values } from '../base/values.js';
import { quote, quoteAll } from '../base/wording.js';
import { analyseFeel, evaluateFeel } from './feel.js';
import { analyseJuel, evaluateJuel } from './juel.js';
import type { Reads } from './reads.js';

/** An author's expression, as plain data that is stored with a graph. Values are never evaluated. */
export type Expression =
  | { kind: 'literal'; value: unknown }
  | Source
  | { kind: 'text'; parts: Expression[] }
  | { kind: 'list'; items: Expression[] }
  | { kind: 'map'; entries: Record<string, Expression> };

export interface Source {
  kind: 'feel' | 'juel';
  source: string;
  /** What the author typed, where `source` is a translation of it. */
  written?: string;
}

export interface Scope {
  names: Values;
  /** Milliseconds since the epoch: the only clock that an expression can read. */
  now: number;
}

const LANGUAGES = {
  feel: { analyse: analyseFeel, evaluate: evaluateFeel },
  juel: { analyse: analyseJuel, evaluate: evaluateJuel },
};

const analysed = new WeakMap<Source, Reads>();

export function literal(value: unknown): Expression {
  return { kind: 'literal', value };
}

/** Throws when the source cannot be parsed, or uses something that is not allowed. */
export function parse(kind: Source['kind'], source: string): Source {
  const expression: Source = { kind, source: source.trim() };
  analyse(expression);
  return expression;
}

function analyse(expression: Source): Reads {
  let reads = analysed.get(expression);
  if (!reads) {
    reads = LANGUAGES[expression.kind].analyse(expression.source);
    analysed.set(expression, reads);
  }
  return reads;
}

function sourcesOf(expression: Expression): Source[] {
  switch (expression.kind) {
    case 'literal':
      return [];
    case 'text':
      return expression.parts.flatMap(sourcesOf);
    case 'list':
      return expression.items.flatMap(sourcesOf);
    case 'map':
      return Object.values(expression.entries).flatMap(sourcesOf);
    default:
      return [expression];
  }
}

export function readsOf(expression: Expression): Reads {
  const all = sourcesOf(expression).map(analyse);
  return {
    names: unique(all.flatMap((reads) => reads.names)),
    guarded: unique(all.flatMap((reads) => reads.guarded)),
    paths: all.flatMap((reads) => reads.paths),
  };
}

/** The names that the expression needs and that have no value. A name that it tests for absence is not needed. */
export function unsetNames(expression: Expression, names: Values): string[] {
  const reads = readsOf(expression);
  return reads.names.filter((name) => own(names, name) === undefined && !reads.guarded.includes(name));
}

export function textOf(expression: Expression): string {
  if (expression.kind === 'literal') return String(expression.value);
  return sourcesOf(expression)
    .map((source) => source.written ?? source.source)
    .join(', ');
}

export function missingVariables(names: string[], reader: string): SignoffError {
  const [verb, pronoun] = names.length === 1 ? ['is', 'it'] : ['are', 'them'];
  return new SignoffError(
    'missing_variable',
    `${reader} reads ${quoteAll(names)}, which ${verb} not set. Supply ${pronoun} in variables.`,
    { variables: names },
  );
}

/** Evaluates, and fails with `missing_variable` rather than read an unset name as null. */
export function evaluate(expression: Expression, scope: Scope): unknown {
  const unset = unsetNames(expression, scope.names);
  if (unset.length > 0) throw missingVariables(unset, `The expression ${quote(textOf(expression))}`);
  return evaluateLeniently(expression, scope);
}

/** Evaluates with null for each unset name. For mappings and titles, never for a decision. */
export function evaluateLeniently(expression: Expression, scope: Scope): unknown {
  switch (expression.kind) {
    case 'literal':
      return structuredClone(expression.value);
    case 'text':
      return expression.parts.map((part) => asText(evaluateLeniently(part, scope))).join('');
    case 'list':
      return expression.items.map((item) => evaluateLeniently(item, scope));
    case 'map':
      return mapValues(expression.entries, (entry) => evaluateLeniently(entry, scope));
    default:
      return run(expression, scope, false);
  }
}

/** Evaluates a condition. It is true or false, or else an error: never quietly false. */
export function holds(condition: Source, scope: Scope): boolean {
  const unset = unsetNames(condition, scope.names);
  if (unset.length > 0) throw missingVariables(unset, `The condition ${quote(textOf(condition))}`);
  const value = run(condition, scope, true);
  if (value === true || value === 'true') return true;
  if (value === false || value === 'false') return false;
  throw failure(condition, scope, `it gives ${quote(value)}, not true or false`);
}

function run(expression: Source, scope: Scope, strict: boolean): unknown {
  try {
    return LANGUAGES[expression.kind].evaluate(expression.source, scope.names, { now: scope.now, strict });
  } catch (error) {
    throw error instanceof SignoffError ? error : failure(expression, scope, messageOf(error));
  }
}

function failure(expression: Source, scope: Scope, cause: string): SignoffError {
  const { names } = analyse(expression);
  const values = names.map((name) => `${name} is ${quote(own(scope.names, name))}`).join(', ');
  const message = `Cannot evaluate ${quote(textOf(expression))}: ${cause}.${values && ` Here ${values}.`}`;
  return new SignoffError('invalid_arguments', message, { variables: names });
}

export function asText(value: unknown): string {
  return isValues(value) || Array.isArray(value) ? JSON.stringify(value) : String(value ?? '');
}
