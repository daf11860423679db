import { hash } from 'node:crypto';
import { isValues } from './values.js';

/** A SHA-256 of JSON data that does not depend on the order of keys. */
export function digest(value: unknown): string {
  const sorted = (_: string, item: unknown): unknown =>
    isValues(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item;
  return hash('sha256', JSON.stringify(value, sorted));
}
