import { expect, test } from 'vitest';
import { PACKAGED_CONFIG } from '../../src/config/load.js';
import { accept, endpointOf, join, OLD, restOf } from '../support/projects.js';
import { serve } from '../support/server.js';

const [EXPENSES, CONTRACTS] = [
  '11111111-1111-4111-8111-111111111111',
  '22222222-2222-4222-8222-222222222222',
];
const { api } = await serve(PACKAGED_CONFIG);
const alice = await api.account('alice', { projects: ['*'] });

async function approveAs(userId) {
  const key = await api.account(userId);
  const [task] = (await key.must('get_running_tasks')).data;
  await key.must('run_process', { taskId: task.taskId, approvalStatus: 'agreed' });
  return task;
}

test('a large claim for a meal asks two questions, and needs the manager and Finance', async () => {
  const answer = [
    accept({ names: 'Two growers' }),
    accept({ reason: 'The spring harvest', costCentre: 'sourcing' }),
  ];
  const { call } = await join(OLD, alice, endpointOf(EXPENSES), { answer });
  const claim = { amount: 1200, category: 'meals', spentOn: new Date().toISOString().slice(0, 10) };
  expect((await call('claim', { ...claim, spentOn: '2020-01-01' })).error.errCode).toBe(4001);
  const run = await call('claim', claim);
  expect((await approveAs('bob')).title).toBe('Repay 1200 euros to Alice?');
  await approveAs('frank');
  expect((await call('get_run', { runId: run.runId })).output).toEqual({
    amount: 1200,
    costCentre: 'sourcing',
    approvedBy: ['bob', 'frank'],
  });
});

test('a contract that renews by itself goes to Legal and Finance with its document', async () => {
  const [{ call }, rest] = [await join(OLD, alice, endpointOf(CONTRACTS)), restOf(alice, CONTRACTS)];
  const review = async (bytes) =>
    call('review_contract', {
      supplier: 'Leaf Ltd',
      value: 900,
      document: { id: (await rest.upload(bytes)).id },
    });
  expect((await review(Buffer.from([0xff, 0]))).error.errCode).toBe(4002);
  const run = await review('This agreement renews automatically each year.');
  expect([(await approveAs('leo')).files[0].name, (await approveAs('fiona')).title]).toEqual([
    'a.txt',
    'Commit 900 euros a year to Leaf Ltd?',
  ]);
  expect((await rest.until(run, 'success')).output).toEqual({
    clearedBy: 'leo',
    comment: null,
    found: { renews: true, unlimitedLiability: false },
  });
});
