import { expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import { DAY, HOUR } from '../support/clock.js';
import { boundary, bpmn, calls, catches, role, service, timer, xor } from '../support/model.js';
import { POSTGRES, serve } from '../support/server.js';

const notice = (event, about) => ({
  call: 'startProcess',
  if: 'run.processCode = "watched"',
  with: {
    processCode: 'notice',
    userId: 'bot',
    appInstanceId: `${event} {{ run.appInstanceId }}`,
    variables: { about },
  },
});

const { api, clock, database, config, sweep, logs } = await serve({
  'server.yaml': {
    on: {
      'task.created': notice('created', '= recipients.email'),
      'task.overdue': notice('overdue', '{{ task.title }}: {{ task.url }}'),
      'run.ended': notice('ended', '= run.status'),
      'run.incident': { call: 'getProcessInstance', with: { processInstanceId: 999_999 } },
    },
  },
  'people.yaml': {
    users: ['sam', 'fay'].map((id) => ({ id, email: `${id}@example.com`, roles: ['finance'] })),
  },
  'knowledge/policy.md': '# Policy\nThe limit is 500.',
  'processes/notice.bpmn': bpmn('start > end', {}, 'notice'),
  'processes/watched.bpmn': bpmn('start > a > end', { a: role('finance') }, 'watched'),
  'processes/watched.bind.yaml': { tasks: { a: { due: 'PT1H' } } },
  'processes/timed.bpmn': bpmn(
    ['start > a > end', 'late > g', 'g ?n>1 > b > end', 'g ?else > end'],
    { g: xor, late: boundary('a', timer('PT1H')) },
    'timed',
  ),
  'processes/parent.bpmn': bpmn('start > a > kid > z > end', { kid: calls('child') }, 'parent'),
  'processes/child.bpmn': bpmn('start > c1 > c2 > end', {}, 'child'),
  'processes/orphan.bpmn': bpmn('start > kid > end', { kid: calls('later') }, 'orphan'),
  'processes/bound.bpmn': bpmn('start > look > note > a > end', { look: service, note: service }, 'bound'),
  'processes/bound.bind.yaml': {
    steps: {
      look: {
        call: 'searchKnowledge',
        with: { query: '= topic' },
        output: { policy: '= result.data[1].content' },
        retry: 1,
      },
      note: { set: { summary: '{{ run.startedBy }}: {{ policy }}' } },
    },
  },
  'processes/pause.bpmn': bpmn('start > pause > end', { pause: catches(timer('PT1H')) }, 'long'),
});

async function until(run, expected) {
  await expect.poll(() => api.reread(run)).toMatchObject(expected);
  return api.reread(run);
}

async function runFor(appInstanceId, processCode) {
  const find = async () =>
    (await api.must('get_process_instances_by_app', { appInstanceId })).data.filter(
      (run) => run.processCode === processCode,
    );
  await expect.poll(find).toHaveLength(1);
  return api.reread((await find())[0]);
}

test('a timer that cannot be routed makes an incident, which an operator corrects and retries', async () => {
  const started = await api.start('timed');
  await clock.advance(HOUR);
  const run = await until(started, {
    status: 'incident',
    incidents: [{ code: 'missing_variable' }],
  });
  expect((await api.must('list_runs', { status: 'incident' })).data.map(({ runId }) => runId)).toContain(
    run.runId,
  );
  const hookFailures = () => logs.filter((line) => line.includes('"queue":"hooks"')).length;
  await clock.skipWaits(expect.poll(hookFailures).toBeGreaterThan(1));
  expect(
    openSteps(await api.must('retry_run', { processInstanceId: run.processInstanceId, variables: { n: 2 } })),
  ).toEqual(['b']);
});

test('a call activity runs a child under the same record, and goes on with its variables', async () => {
  const parent = await api.agree(await api.start('parent', { variables: { n: 1 } }));
  const child = await runFor(parent.appInstanceId, 'child');
  expect(child).toMatchObject({
    parentProcessInstanceId: parent.processInstanceId,
    startedBy: 'sam',
    variables: { n: 1 },
  });
  expect((await api.start('child', { appInstanceId: parent.appInstanceId })).Status).toBe(1);
  await api.agree(await api.agree(child), { variables: { answer: 42 } });
  await until(parent, { openTasks: [{ activityId: 'z' }], variables: { answer: 42 } });
});

test('withdrawing cancels a child in which nobody has acted, and is too late once someone has', async () => {
  const first = await api.start('parent');
  const withdraw = (run) => api.tool('withdraw_process', { taskId: run.openTasks[0].taskId, userId: 'a' });
  const child = await runFor((await api.agree(first)).appInstanceId, 'child');
  expect(openSteps(await withdraw(first))).toEqual(['a']);
  await until(child, { status: 'cancelled', openTasks: [] });

  const second = await api.start('parent');
  await api.agree(await runFor((await api.agree(second)).appInstanceId, 'child'));
  expect((await withdraw(second)).error.code).toBe('already_handled');
});

test.skipIf(!POSTGRES)(
  'a withdrawal that has waited for its run sees what a child did meanwhile',
  async () => {
    const first = await api.start('parent');
    const child = await runFor((await api.agree(first)).appInstanceId, 'child');
    const { withdrawal } = await database.transaction(async (tx) => {
      await tx.query('select from signoff.runs where id = $1 for update', [first.processInstanceId]);
      const sent = api.tool('withdraw_process', { taskId: first.openTasks[0].taskId, userId: 'a' });
      const waiting = `select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
      await expect.poll(() => database.query(waiting)).toHaveLength(1);
      await api.agree(child);
      return { withdrawal: sent };
    });
    expect((await withdrawal).error?.code).toBe('already_handled');
  },
);

test('a refused child refuses its parent', async () => {
  const parent = await api.agree(await api.start('parent'));
  await api.agree(await runFor(parent.appInstanceId, 'child'), { approvalStatus: 'refused' });
  await until(parent, { status: 'refused', endActivityId: 'kid' });
});

test('a missing callee is an incident until it is deployed and the run retried', async () => {
  const run = await until(await api.start('orphan'), {
    incidents: [{ message: expect.stringContaining('no process "later"') }],
  });
  await api.deploy(bpmn('start > end', {}, 'later'));
  await api.must('retry_run', { processInstanceId: run.processInstanceId });
  await until(run, { status: 'success' });
});

test('a bound step calls its operation with the permissions of the starting key', async () => {
  const variables = { topic: 'limit' };
  await until(await api.start('bound', { variables }), { variables: { summary: 'sam: The limit is 500.' } });
  const limited = await api.account('sam', { permissions: ['runs.create'] });
  await clock.skipWaits(
    until(await limited.start('bound', { variables }), {
      status: 'incident',
      incidents: [{ activityId: 'look', code: 'forbidden' }],
    }),
  );
});

test('hooks see the task, its recipients and the run, when it is created, overdue and ended', async () => {
  const run = await api.start('watched', { appInstanceId: 'w' });
  expect((await runFor('created w', 'notice')).variables.about).toEqual(['fay@example.com']);
  await clock.advance(HOUR);
  expect((await runFor('overdue w', 'notice')).variables.about).toBe(`a: ${run.openTasks[0].url}`);
  await api.agree(run, { userId: 'fay' });
  expect((await runFor('ended w', 'notice')).variables.about).toBe('success');
});

test('the sweep deletes ended runs after their retention, and no others', async () => {
  const old = await api.start('notice');
  await clock.advance(3 * DAY);
  const [recent, waiting] = [await api.start('notice'), await api.start('long')];
  await sweep();
  expect((await api.reread(old)).status).toBe('success');
  config.settings.retentionDays = 2;
  await sweep();
  await expect(api.reread(old)).rejects.toThrow(/not_found/);
  expect([(await api.reread(recent)).status, (await api.reread(waiting)).status]).toEqual([
    'success',
    'running',
  ]);
  expect((await api.get(`/api/audit?runId=${old.runId}`)).data).toHaveLength(2);
});
