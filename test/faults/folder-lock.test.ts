import { expect, test } from 'vitest';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { newStore, spawnServer } from '../support/server.js';

const folder = folderOf({ 'processes/p.bpmn': bpmn('start > a > end') });

test('a second process cannot open the embedded folder, even while the first is suspended', async () => {
  const store = await newStore({ embedded: true });
  const first = await spawnServer(folder, store);
  const refusal = new RegExp(`locked, in use by process ${first.child.pid}`);
  await expect(spawnServer(folder, store)).rejects.toThrow(refusal);
  first.child.kill('SIGSTOP');
  await expect(spawnServer(folder, store)).rejects.toThrow(refusal);
  first.child.kill('SIGCONT');
  expect((await first.api.start('p')).Status).toBe(1);

  await first.kill('SIGKILL');
  const contenders = await Promise.allSettled([1, 2, 3].map(() => spawnServer(folder, store)));
  expect(contenders.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
});
