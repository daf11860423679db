import { afterEach, expect, test } from 'vitest';
import { ask, PEOPLE, project, restOf, slowProvider, text, WORK } from '../support/projects.js';
import { serve } from '../support/server.js';

const provider = await slowProvider();
const { api } = await serve({
  'people.yaml': PEOPLE,
  'server.yaml': provider.settings,
  'knowledge/a.md': '# A\nText.',
  'projects/a.yaml': project('a', [
    { id: 'work', steps: [WORK] },
    { id: 'asks', parameters: { note: text }, steps: [ask('q'), WORK] },
    { id: 'naps', steps: [{ id: 'nap', wait: 'PT1H' }] },
  ]),
});
const rest = restOf(api, 'a');
const holding = (...runs) => expect.poll(provider.holding).toEqual(runs.map(({ runId }) => runId).sort());
afterEach(async () => {
  await rest.gates({ paused: false, maxRunning: null, maxQueued: null });
  provider.releaseAll();
});

test('runs take the slots in order, and a start past the queue is refused', async () => {
  await rest.gates({ maxRunning: 2, maxQueued: 2 });
  const runs = [];
  for (let count = 0; count < 5; count++) runs.push(await rest.begin('work'));
  expect(runs.map(({ status }) => status)).toEqual(['running', 'running', 'queued', 'queued', 503]);
  expect((await rest.get('')).queue).toEqual({
    paused: false,
    maxRunning: 2,
    maxQueued: 2,
    running: 2,
    queued: 2,
  });
  await holding(runs[0], runs[1]);
  provider.release(runs[1].runId);
  await holding(runs[0], runs[2]);
  await rest.send('POST', `/runs/${runs[0].runId}/cancel`);
  await holding(runs[0], runs[2], runs[3]);
  provider.releaseAll();
  await rest.until(runs[3], 'success');
});

test('a run that waits for a person or a timer holds no slot, and needs one to go on', async () => {
  await rest.gates({ maxRunning: 1, maxQueued: 0 });
  const [asking, , working] = [
    await rest.begin('asks', { note: 'x' }),
    await rest.begin('naps'),
    await rest.begin('work'),
  ];
  await holding(working);
  expect((await rest.answer(asking, { q: 'kept' })).status).toBe('queued');
  provider.release(working.runId);
  await holding(asking);
  provider.releaseAll();
  await rest.until(asking, 'success');
});

test('preflight fails as a start would, and starts nothing', async () => {
  const before = await rest.count();
  const check = async (body) =>
    (await rest.send('POST', '/preflight', { entrypointId: 'asks', input: { note: 'x' }, ...body })).body;
  expect(await check()).toEqual({ ok: true, version: '1.0.0', queued: false });
  expect([(await check({ input: {} })).detail, (await check({ entrypointId: 'ask' })).code]).toEqual([
    'note is required.',
    'not_found',
  ]);
  await rest.gates({ maxRunning: 0 });
  expect((await check()).queued).toBe(true);
  await rest.gates({ paused: true });
  expect([(await check()).code, await rest.count()]).toEqual(['queue_paused', before]);
});

test('the run log filters by status and source, and shows a key only what it may see', async () => {
  const [sam, eve] = [
    restOf(await api.account('sam', { projects: ['a'] }), 'a'),
    restOf(await api.account('eve', { projects: ['a'] }), 'a'),
  ];
  const { runId } = await sam.begin('asks', { note: 'x' });
  const found = async (caller, query) => (await caller.get(`/runs?${query}`)).data.map((run) => run.runId);
  expect([
    await found(sam, 'source=api&status=waiting_for_input'),
    await found(sam, 'source=mcp'),
    await found(sam, 'status=failed'),
    await found(eve, ''),
  ]).toEqual([[runId], [], [], []]);

  const without = await api.account('sam');
  const { pendingInput, processInstanceId } = await sam.get(`/runs/${runId}`);
  expect([
    (await restOf(without, 'a').get('/runs')).code,
    (await restOf(without, 'a').get(`/runs/${runId}`)).code,
    (await without.tool('run_process', { taskId: pendingInput.taskId, variables: { q: 'x' } })).error.code,
    (await without.tool('cancel_process', { processInstanceId })).error.code,
  ]).toEqual(Array(4).fill('forbidden'));
});
