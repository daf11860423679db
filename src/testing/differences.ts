import { isValues, own } from '../base/values.js';
import { cut, nearest } from '../base/wording.js';
import { ExpectedScalar } from '../config/yaml-spelling.js';

const LONGEST_VALUE = 400;

/** The path of keys to a position in a test. */
export type KeyPath = (string | number)[];

export interface Difference {
  at: KeyPath;
  message: string;
}

/** Thrown to end a test before the end of its script. */
export class TestFailure extends Error {
  constructor(
    readonly at: KeyPath,
    message: string,
  ) {
    super(message);
  }
}

export function formatValue(value: unknown): string {
  return cut(JSON.stringify(value) ?? 'nothing', LONGEST_VALUE);
}

/**
 * Compares values. An actual map may have more keys than the expected one, and an expected null matches an absent key.
 */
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
    {
      at,
      message: `Expected ${at.join('.')} to be ${formatValue(expected)}, but got ${formatValue(actual)}.${hint}`,
    },
  ];
}

export function prefixPaths(keys: KeyPath, found: Difference[]): Difference[] {
  return found.map(({ at, message }) => ({ at: [...keys, ...at], message }));
}
