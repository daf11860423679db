import { expect, test } from 'vitest';
import { bpmn, calls, catches, message, timer } from '../support/model.js';
import { serve } from '../support/server.js';
import { never, standIn } from '../support/stand-ins.js';

const bank = await standIn(never);
const { api, database, sweep, logs } = await serve({
  'apis/bank.yaml': { openapi: '3.0.3', paths: { '/': { post: { operationId: 'pay' } } } },
  'connections.yaml': { connections: { bank: { openapi: './apis/bank.yaml', url: bank.url } } },
  'processes/pay.yaml': { code: 'pay', steps: [{ id: 'pay', call: 'bank.pay', retry: 1 }] },
  'processes/nap.bpmn': bpmn('start > pause > end', { pause: catches(timer('PT1H')) }, 'nap'),
  'processes/hear.bpmn': bpmn('start > word > end', { word: catches(message('go')) }, 'hear'),
  'processes/parent.bpmn': bpmn('start > kid > end', { kid: calls('hear') }, 'parent'),
});
const ofRun = `signoff_jobs.job where state < 'completed' and data->>'run' = $1`;
const jobsOf = (run) =>
  database.query(`select data, start_after from ${ofRun}`, [`${run.processInstanceId}`]);
const strand = (run) => database.query(`delete from ${ofRun}`, [`${run.processInstanceId}`]);
const reported = () =>
  logs.filter((line) => line.includes('had lost its job')).map((line) => JSON.parse(line).runId);

test('the sweep sets a lost timer again, and leaves alone a run that has its job, a child or a message to wait for', async () => {
  const [lost] = [
    await api.start('nap'),
    await api.start('nap'),
    await api.start('hear'),
    await api.start('parent'),
  ];
  const before = await jobsOf(lost);
  await strand(lost);
  await sweep();
  await sweep();
  expect([await jobsOf(lost), reported()]).toEqual([before, [lost.runId]]);
});

test('a lost call becomes an incident, and its retry has the same Idempotency-Key', async () => {
  bank.answer = () => ({ status: 429, headers: { 'Retry-After': '3600' } });
  const run = await api.start('pay');
  await expect.poll(async () => (await jobsOf(run)).map(({ data }) => data.attempt)).toEqual([1]);
  await strand(run);
  await sweep();
  expect(await api.reread(run)).toMatchObject({ status: 'incident', incidents: [{ code: 'job_lost' }] });
  bank.answer = () => ({});
  await api.must('retry_run', { processInstanceId: run.processInstanceId });
  await expect.poll(async () => (await api.reread(run)).status).toBe('success');
  const [first, second] = bank.seen.map(({ headers }) => headers['idempotency-key']);
  expect(second).toBe(first);
});
