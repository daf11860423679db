import { overLimit, SignoffError } from '../base/errors.js';

/** Refuses input that nests too deeply, or that PostgreSQL or a JavaScript object could not hold as given. */
export function assertStorable(value: unknown, nesting: number, path: string[] = []): void {
  if (typeof value === 'string') assertText(value, path);
  if (typeof value === 'number' && !Number.isFinite(value)) refuse(path, 'is too large a number');
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return;
  if (path.length >= nesting) throw overLimit('nesting', nesting, `The nesting of ${path[0]}`);
  for (const [key, item] of Object.entries(value)) {
    assertText(key, path);
    if (key === '__proto__') refuse(path, 'has the key __proto__, which is reserved. Rename it');
    assertStorable(item, nesting, [...path, key]);
  }
}

function assertText(text: string, path: string[]): void {
  if (text.includes('\0') || !text.isWellFormed()) {
    refuse(path, 'holds a NUL character or half of a surrogate pair. Remove it');
  }
}

function refuse(path: string[], cause: string): never {
  throw new SignoffError('invalid_arguments', `${path.join('.') || 'The input'} ${cause}.`);
}
