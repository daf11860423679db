import { expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import { folderOf } from '../support/files.js';
import { and, bpmn, catches, timer } from '../support/model.js';
import { newStore, onPostgres, POSTGRES, serve, spawnServer } from '../support/server.js';

const folder = folderOf({
  'processes/p.bpmn': bpmn(['start > f', 'f > a > j', 'f > b > j', 'j > z > end'], { f: and, j: and }),
  'processes/timed.bpmn': bpmn('start > pause > a > end', { pause: catches(timer('PT2S')) }, 'timed'),
});

test('after kill -9 every acknowledged write is there, runs go on, and a timer that fell due fires once', async () => {
  const store = await newStore();
  const first = await spawnServer(folder, store);
  const halfway = await first.api.agree(await first.api.start('p', { variables: { amount: 5 } }));
  const acknowledged = [];
  const writers = [1, 2, 3].map(async () => {
    for (let count = 0; count < 1000; count++) acknowledged.push(await first.api.start('p'));
  });
  const cutOff = Promise.allSettled(writers);
  await expect.poll(() => acknowledged.length).toBeGreaterThan(10);
  const timed = await first.api.start('timed');
  await first.kill('SIGKILL');
  await cutOff;

  const { api } = await spawnServer(folder, store);
  for (const run of acknowledged) expect(openSteps(await api.reread(run))).toEqual(['a', 'b']);
  expect((await api.agree(await api.agree(halfway))).variables).toEqual({ amount: 5 });
  expect((await api.reread(halfway)).status).toBe('success');
  await expect.poll(async () => openSteps(await api.reread(timed))).toEqual(['a']);
  const { data } = await api.get(`/api/audit?runId=${timed.runId}`);
  expect(data.map((event) => event.type)).toEqual(['run.started', 'run.timer', 'task.created']);
});

test.skipIf(!POSTGRES)(
  'while PostgreSQL is away the server is alive but not ready, and then it goes on',
  async () => {
    const { api, store } = await serve(folder);
    const run = await api.start('p');
    await onPostgres(`alter database ${store.name} allow_connections false`);
    await onPostgres(
      `select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${store.name}'`,
    );
    expect([(await api.send('GET', '/health')).status, (await api.send('GET', '/ready')).status]).toEqual([
      200, 503,
    ]);
    expect((await api.tool('list_processes')).error.code).toBe('unavailable');
    await onPostgres(`alter database ${store.name} allow_connections true`);
    expect(openSteps(await api.agree(run))).toEqual(['b']);
  },
);

test.skipIf(!POSTGRES)('no read fails when only the connection that listens is lost', async () => {
  const { api, store } = await serve(folder);
  const run = await api.start('p');
  const listener = `from pg_stat_activity where datname = '${store.name}' and application_name = 'signoff server'`;
  await onPostgres(`select pg_terminate_backend(pid, 5000) ${listener}`);
  let isBack = false;
  const readers = Array.from({ length: 16 }, async () => {
    while (!isBack) expect(openSteps(await api.reread(run))).toEqual(['a', 'b']);
  });
  const back = expect.poll(() => onPostgres(`select ${listener}`)).toHaveLength(1);
  await Promise.all([...readers, Promise.resolve(back).finally(() => (isBack = true))]);
});
