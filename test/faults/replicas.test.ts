import { describe, expect, test } from 'vitest';
import { folderOf } from '../support/files.js';
import {
  accept,
  endpointOf,
  INTERVIEW,
  join,
  OLD,
  PEOPLE,
  project,
  REVISIONS,
  restOf,
  slowProvider,
  WORK,
} from '../support/projects.js';
import { newStore, POSTGRES, spawnServer } from '../support/server.js';

async function twoServers() {
  const provider = await slowProvider();
  const entrypoints = [
    INTERVIEW,
    { id: 'work', steps: [WORK] },
    { id: 'long', steps: [{ id: 'nap', wait: 'PT1H' }] },
  ];
  const folder = folderOf({
    'people.yaml': PEOPLE,
    'server.yaml': provider.settings,
    'knowledge/a.md': '# A\nText.',
    'projects/a.yaml': project('a', entrypoints),
  });
  const store = await newStore();
  const servers = await Promise.all([spawnServer(folder, store), spawnServer(folder, store)]);
  const sam = await servers[0].api.account('sam', { projects: ['a'] });
  const [rest, other] = servers.map(({ api }) => restOf(api, 'a'));
  let turn = 0;
  const alternating = (url, init) =>
    fetch(String(url).replace(servers[0].url, servers[turn++ % 2].url), init);
  const connect = (revision, answer) => join(revision, sam, endpointOf('a'), { answer, fetch: alternating });

  return { provider, servers, rest, other, connect };
}

describe.skipIf(!POSTGRES)('two server processes, with requests alternating between them', async () => {
  const { provider, servers, rest, other, connect } = POSTGRES ? await twoServers() : {};

  test.each(REVISIONS)('sessions and questions hold on %s', async (revision) => {
    const answers = [accept({ name: 'Sam' }), accept({ years: 30 }), accept({ approved: true })];
    const { call } = await connect(revision, [...answers, ...answers]);
    for (const _ of servers)
      expect((await call('interview')).output).toEqual({ name: 'Sam', years: 30, by: 'sam' });
  });

  test('a cancellation and a DELETE reach the call on the other one', async () => {
    const { call, transport } = await connect(OLD);
    const controller = new AbortController();
    for (const end of [() => controller.abort(), () => transport.terminateSession()]) {
      const signal = controller.signal.aborted ? undefined : controller.signal;
      await new Promise((onprogress) => call('long', {}, { onprogress, signal }).catch(() => {}));
      const run = await rest.newest();
      await end();
      await rest.until(run, 'cancelled');
    }
  });

  test('the queue gates hold, for starts that come at once', async () => {
    await rest.gates({ paused: true });
    expect((await other.begin('work')).code).toBe('queue_paused');
    await other.gates({ paused: false, maxRunning: 2, maxQueued: 3 });
    const runs = await Promise.all(
      Array.from({ length: 12 }, (_, index) => [rest, other][index % 2].begin('work')),
    );
    expect(runs.map(({ code, status }) => code ?? status).sort()).toEqual([
      ...Array(7).fill('queue_full'),
      'queued',
      'queued',
      'queued',
      'running',
      'running',
    ]);
    for (const left of [5, 4, 3, 2, 1]) {
      await expect.poll(() => provider.holding().length).toBe(Math.min(2, left));
      expect((await rest.get('')).queue).toMatchObject({
        running: Math.min(2, left),
        queued: Math.max(0, left - 2),
      });
      const [runId] = provider.holding();
      provider.release(runId);
      await rest.until({ runId }, 'success');
    }
  });

  test('a file that one was given, the other has', async () => {
    const { id } = await rest.upload('shared');
    expect((await other.send('GET', `/files/${id}`)).text).toBe('shared');
  });
});
