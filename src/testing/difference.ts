import { isValues, own } from '../base/values.js';
import { cut, nearest } from '../base/wording.js';
import { ExpectedScalar } from '../config/as-typed.js';

const LONGEST_VALUE = 400;

/** The keys that lead to a place in a test. */
export type KeyPath = (string | number)[];

export interface Difference {
  at: KeyPath;
  message: string;
}

/** What ends a test before its script does. */
export class TestFailure extends Error {
  constructor(
    readonly at: KeyPath,
    message: string,
  ) {
    super(message);
  }
}

export function shown(value: unknown): string {
  return cut(JSON.stringify(value) ?? 'nothing', LONGEST_VALUE);
}

/** A map need have only the keys that are expected, and null stands for an absent one. All else must be equal. */
export function differences(expected: unknown, actual: unknown, at: KeyPath, hint = ''): Difference[] {
  if (expected instanceof ExpectedScalar)
    return differences(typeof actual === 'string' ? expected.spelling : expected.value, actual, at, hint);
  if (isValues(expected) && isValues(actual)) {
    return Object.entries(expected).flatMap(([key, value]) => {
      const near = Object.hasOwn(actual, key) ? '' : nearest(key, Object.keys(actual));
      return differences(value, own(actual, key), [...at, key], near);
    });
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    const found = expected.flatMap((item, index) => differences(item, actual[index], [...at, index]));
    if (found.length === 0 || expected.some(isValues)) return found;
  }
  if (expected === (actual ?? null)) return [];
  return [
    { at, message: `Expected ${at.join('.')} to be ${shown(expected)}, but got ${shown(actual)}.${hint}` },
  ];
}

export function under(keys: KeyPath, found: Difference[]): Difference[] {
  return found.map(({ at, message }) => ({ at: [...keys, ...at], message }));
}
