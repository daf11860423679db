import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../support/clock.js';
import { bpmn, catches, timer } from '../support/model.js';
import { serve } from '../support/server.js';
import { standIn } from '../support/stand-ins.js';

const bank = await standIn(() => ({}));
const FILES = {
  'server.yaml': { retentionDays: 30 },
  'apis/bank.yaml': { openapi: '3.0.3', paths: { '/': { post: { operationId: 'pay' } } } },
  'connections.yaml': { connections: { bank: { openapi: './apis/bank.yaml', url: bank.url } } },
  'processes/pay.yaml': { code: 'pay', steps: [{ id: 'pay', call: 'bank.pay', retry: 1 }] },
  'processes/nap.bpmn': bpmn('start > pause > end', { pause: catches(timer('P2D')) }, 'nap'),
  'processes/due.bpmn': bpmn('start > a > end', {}, 'due'),
  'processes/due.bind.yaml': { tasks: { a: { due: 'P1D' } } },
};
const { api, clock, database, sweep } = await serve(FILES);
const statusOf = async (run, through = api) => (await through.reread(run)).status;
const scheduledCalls = () =>
  database.query(`select from signoff_jobs.job where name = 'effects' and start_after > signoff.now()`);

test('a timer fires when the clock reaches it, and the run is dated by that clock', async () => {
  const early = await api.start('nap');
  await clock.advance(DAY);
  const late = await api.start('nap');
  await clock.advance(DAY);
  await expect.poll(() => statusOf(early)).toBe('success');
  expect(await statusOf(late)).toBe('running');
  const { startedAt, endedAt } = await api.reread(early);
  expect(Math.round((Date.parse(endedAt) - Date.parse(startedAt)) / HOUR)).toBe(48);
});

test('a retry that was put off is made when the clock reaches it', async () => {
  bank.answer = () => ({ status: 429, headers: { 'Retry-After': '600' } });
  const run = await api.start('pay');
  await expect.poll(scheduledCalls).toHaveLength(1);
  bank.answer = () => ({});
  await clock.advance(10 * MINUTE);
  await expect.poll(() => statusOf(run)).toBe('success');
});

test('a task becomes overdue when the clock passes its due date', async () => {
  const { runId } = await api.start('due');
  await clock.advance(DAY);
  const types = async () => (await api.get(`/api/audit?runId=${runId}`)).data.map(({ type }) => type);
  await expect.poll(types).toContain('task.overdue');
});

test('the regular sweep deletes a run once the clock has passed its retention', async () => {
  const run = await api.agree(await api.start('due'));
  await clock.advance(29 * DAY);
  await sweep();
  expect(await statusOf(run)).toBe('success');
  const read = () => api.tool('get_process_instance', { processInstanceId: run.processInstanceId });
  await expect.poll(() => clock.advance(DAY).then(read)).toMatchObject({ error: { code: 'not_found' } });
});

test('a timer that came due while the server was down fires when it starts', async () => {
  const first = await serve(FILES);
  const run = await first.api.start('nap');
  await first.close();
  await first.clock.advance(2 * DAY);
  const second = await serve(FILES, { store: first.store });
  await expect.poll(() => statusOf(run, second.api)).toBe('success');
});
