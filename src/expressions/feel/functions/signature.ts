import type { Environment } from '../environment.js';
import { DateTime } from '../temporal.js';
import { IS, single, type Types, type Value } from '../values.js';

/** A parameter of a built-in function. */
export interface Parameter<T> {
  name: string;
  /** It takes all the remaining arguments, as a list. */
  isRest?: boolean;
  /** Converts an argument, which is undefined if it was left out. Returns undefined if it does not fit. */
  read(argument: Value | undefined): { value: T } | undefined;
}

/** One way to call a function. `invoke` gives undefined if an argument does not fit its parameter. */
export interface Signature {
  parameters: Parameter<unknown>[];
  invoke(given: (Value | undefined)[], environment: Environment): Value | undefined;
}

/** Functions by name. Where one has several signatures, the first that fits is used. */
export type Functions = Record<string, Signature | Signature[]>;

type Parameters<Arguments> = { [Index in keyof Arguments]: Parameter<Arguments[Index]> };

export function signature<Arguments extends unknown[]>(
  parameters: [...Parameters<Arguments>],
  body: NoInfer<(...given: [...Arguments, Environment]) => Value>,
): Signature {
  return {
    parameters,
    invoke(given, environment) {
      const read = parameters.map((parameter, index) => parameter.read(given[index]));
      if (read.includes(undefined)) return undefined;
      return Reflect.apply(body, undefined, [...read.map((argument) => argument?.value), environment]);
    },
  };
}

/** FEEL's implicit conversions: between a value and a list of one, and between a date and a date and time. */
function convert(value: Value, type: keyof Types): Value {
  if (type === 'list') return value === null || IS.list(value) ? value : [value];
  const one = single(value);
  if (one instanceof DateTime && (type === 'date' || type === 'time')) return one[type];
  return IS.date(one) && type === 'date and time' ? DateTime.of(one) : one;
}

export function typed<Name extends keyof Types>(name: string, type: Name): Parameter<Types[Name]> {
  return {
    name,
    read(argument = null) {
      const value = convert(argument, type);
      return IS[type](value) ? { value } : undefined;
    },
  };
}

export const text = (name: string): Parameter<string> => typed(name, 'string');
export const number = (name: string): Parameter<Types['number']> => typed(name, 'number');
export const list = (name = 'list'): Parameter<Value[]> => typed(name, 'list');

/** Any value, null included. */
export function any(name: string): Parameter<Value> {
  return { name, read: (value) => (value === undefined ? undefined : { value }) };
}

/** A parameter that may be left out, or be null. */
export function optional<T>({ name, read }: Parameter<T>): Parameter<T | undefined> {
  return { name, read: (argument = null) => (argument === null ? { value: undefined } : read(argument)) };
}

/** A parameter with a default. Null does not select the default, since it is usually a value that went missing. */
export function orElse<T>({ name, read }: Parameter<T>, value: T): Parameter<T> {
  return { name, read: (argument) => (argument === undefined ? { value } : read(argument)) };
}

/** All the remaining arguments. */
export function rest<T>({ name, read }: Parameter<T>): Parameter<T[]> {
  return {
    name,
    isRest: true,
    read(given) {
      const items = IS.list(given) ? given.map(read) : [];
      const fitting = items.filter((item) => item !== undefined);
      return fitting.length === items.length ? { value: fitting.map(({ value }) => value) } : undefined;
    },
  };
}

/** One list, or its items as separate arguments: `sum([1, 2])` is `sum(1, 2)`. */
export function items<T>(item: Parameter<T>): Parameter<T[]> {
  const all = rest(item);
  const isOneList = (given: Value[]): boolean => given.length === 1 && IS.list(given[0]);
  return { ...all, read: (given) => all.read(IS.list(given) && isOneList(given) ? given[0] : given) };
}
