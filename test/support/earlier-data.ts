import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { newStore, run } from './server.js';

/** Restores a fixture backup into a new database. Returns it with the contents of the fixture's JSON file. */
export async function restored(name) {
  const fixture = packagePath('test/e2e/fixtures', name);
  const store = await newStore();
  expect(
    await run(['restore', `${fixture}.backup`, '--data', store.data, '--no-hold-writes'], store).exited,
  ).toBe(0);
  return { store, ...JSON.parse(readFileSync(`${fixture}.json`, 'utf8')) };
}

/**
 * Data that Signoff wrote before it had tombstones or rolled files back. The users sam and lee have `keys`, and lee has
 * been removed from people.yaml. The project `p` was released from each of `projectFiles` in turn, and the API has
 * put 1.1.0 online. The file of 1.2.0 only writes out defaults, so its release holds the source of 1.1.0.
 */
export const earlierData = () => restored('two-migrations');
