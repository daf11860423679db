import { expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import { DAY } from '../support/clock.js';
import { bpmn, countersign } from '../support/model.js';
import { POSTGRES, serve } from '../support/server.js';

const FILES = {
  'processes/all.bpmn': bpmn('start > vote > pay > end', { vote: countersign('who') }, 'all'),
  'processes/half.bpmn': bpmn(
    'start > vote > pay > end',
    { vote: countersign('who', { until: 'nrOfCompletedInstances >= 25' }) },
    'half',
  ),
  'processes/p.bpmn': bpmn('start > a > b > end'),
};
const one = await serve(FILES);
const two = POSTGRES ? await serve(FILES, { store: one.store }) : one;
const { api } = one;
const who = Array.from({ length: 50 }, (_, index) => `user${index}`);

/** Sends calls all at once, to two replicas where there can be two, and counts each outcome. */
async function together(name, calls) {
  const results = await Promise.all(calls.map((args, index) => [one, two][index % 2].api.tool(name, args)));
  const counts = {};
  for (const outcome of results.map(({ error }) => error?.code ?? 'done'))
    counts[outcome] = (counts[outcome] ?? 0) + 1;
  return { results, counts };
}

test.each([
  ['all', { done: 50 }],
  ['half', { done: 25, task_closed: 25 }],
])(
  '50 votes at once on "%s" each get a definite answer, none is lost, and what follows starts once',
  async (code, expected) => {
    const run = await api.start(code, { variables: { who } });
    const votes = run.openTasks.map(({ taskId, users }) => ({
      taskId,
      userId: users[0],
      approvalStatus: 'agreed',
    }));
    expect((await together('run_process', votes)).counts).toEqual(expected);
    expect(openSteps(await api.reread(run))).toEqual(['pay']);
    expect((await api.must('get_approval_trace', { taskId: votes[0].taskId })).data).toHaveLength(
      expected.done,
    );
    const { data } = await api.get(`/api/audit?runId=${run.runId}&limit=500`);
    expect(data.filter((event) => event.activityId === 'pay')).toHaveLength(1);
  },
);

test('of 50 starts at once for one record, one starts and the rest name it', async () => {
  const { counts, results } = await together(
    'start_process',
    who.map((userId) => ({ processCode: 'p', userId, appInstanceId: 'one' })),
  );
  expect(counts).toEqual({ done: 1, already_running: 49 });
  expect(new Set(results.map((result) => (result.error ?? result).processInstanceId)).size).toBe(1);
});

test('a withdrawal and the next approval at once never both succeed', async () => {
  for (let round = 0; round < 10; round++) {
    const first = await api.start('all', { variables: { who: ['x'] } });
    const [mine, next] = [first, await api.agree(first)].map((run) => run.openTasks[0].taskId);
    const both = await Promise.all([
      api.tool('withdraw_process', { taskId: mine, userId: 'x' }),
      two.api.tool('run_process', { taskId: next, userId: 'pay' }),
    ]);
    expect(both.filter((result) => result.error)).toHaveLength(1);
  }
});

test('a requestId acts once, also when sent together, and other input under it is a conflict', async () => {
  const [{ taskId }] = (await api.start('p')).openTasks;
  const args = { taskId, userId: 'a', approvalStatus: 'agreed', requestId: 'r1', variables: { x: 1, y: 2 } };
  expect((await api.tool('run_process', { ...args, userId: 'intruder' })).error.code).toBe('not_assignee');
  const { counts, results } = await together('run_process', Array(10).fill(args));
  expect([counts, new Set(results.map((result) => JSON.stringify(result))).size]).toEqual([{ done: 10 }, 1]);
  expect(await api.tool('run_process', { ...args, variables: { y: 2, x: 1 } })).toEqual(results[0]);
  expect(
    (await api.send('POST', `/api/tasks/${taskId}/complete`, { ...args, comment: 'other' })).status,
  ).toBe(409);

  await one.clock.advance(8 * DAY);
  expect((await api.tool('run_process', args)).error.code).toBe('task_closed');
});
