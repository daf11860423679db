import { describe, expect, test } from 'vitest';
import { PACKAGED_CONFIG } from '../../src/config/load.js';
import { openSteps } from '../support/api.js';
import { connect } from '../support/clients.js';
import { AMOUNT, company, drawn, PAY, yaml } from '../support/company.js';
import { writeFiles } from '../support/files.js';
import { and, form, role, user, xor } from '../support/model.js';
import { approve, PEOPLE } from '../support/projects.js';
import { serve } from '../support/server.js';

const NAMED = { ...AMOUNT, approver: { type: 'string' } };
const amountForm = form('id="amount" type="long"');
const riskForm = form('id="risk" type="long"');

const files = {
  ...drawn('branches', ['start > f', 'f > mia > j', 'f > fay > j', 'j > pay > end'], {
    f: and,
    j: and,
    fay: user('fay', amountForm),
  }),
  ...drawn(
    'sameValue',
    [
      'start > f',
      'f > mia > a > a2 > j',
      'f > b > j',
      'j > g',
      'g ?risk>5 > fred > pay',
      'g ?else > pay',
      'pay > end',
    ],
    { f: and, j: and, g: xor, a: user('eve', riskForm), a2: user('eve'), b: user('fay', riskForm) },
  ),
  ...drawn('threshold', ['start > g', 'g ?amount>1000 > mia > fay', 'g ?else > fay', 'fay > pay > end'], {
    g: xor,
    fay: user('fay', amountForm),
  }),
  ...yaml('yamlRole', [approve('review', { by: { role: 'finance' } }), PAY]),
  ...drawn('bpmnRole', 'start > review > mia > pay > end', { review: role('finance') }),
  ...yaml('yamlNamed', [approve('review', { by: { user: '= input.approver' } }), PAY], NAMED),
  ...drawn('bpmnNamed', 'start > review > pay > end', { review: user('${approver}') }),
  ...drawn('bpmnLater', 'start > mia > review > pay > end', { review: user('${approver}') }),
  ...yaml('yamlDeclared', [approve('review', { by: { user: 'mia' } }), PAY]),
  ...drawn(
    'bpmnDeclared',
    ['start > request > mia > g', 'g ?trusted != null > pay', 'g ?else > fay > pay', 'pay > end'],
    { g: xor },
    { parameters: AMOUNT, assign: { request: { starter: true } } },
  ),
  ...yaml('yamlRetry', [approve('review', { by: { user: 'mia' } }), PAY]),
  ...drawn('bpmnRetry', 'start > review > pay > end', { review: user('mia') }),
};
const firm = await company(files);

test('an approver on another branch is asked again when the amount changes, and each decision keeps what it saw', async () => {
  const run = await firm.start('branches', { amount: 100 });
  const first = await firm.task(run, 'mia');
  await firm.agree(run, 'mia', 'mia');
  const changed = await firm.agree(run, 'fay', 'fay', { variables: { amount: 90_000 } });
  expect([openSteps(changed), firm.paid()]).toEqual([['mia'], []]);
  await firm.agree(run, 'mia', 'mia');
  await firm.until(run, 'success');
  expect(firm.paid()).toEqual([90_000]);
  const { data } = await firm.call('get_approval_trace', { taskId: first.taskId });
  expect(data.map(({ userId, shown }) => [userId, shown.values.amount, shown.changed])).toEqual([
    ['mia', 100, {}],
    ['fay', 100, { amount: 90_000 }],
    ['mia', 90_000, {}],
  ]);
  expect((await firm.api.get(`/api/tasks/${first.taskId}`)).shown.values).toEqual({ amount: 100 });
  expect(JSON.stringify(await firm.api.get(`/api/audit?runId=${run.runId}`))).not.toContain('90000');
});

test('an open decision on another branch is replaced, so an answer to the old amount is turned away', async () => {
  const run = await firm.start('branches', { amount: 100 });
  const { taskId } = await firm.task(run, 'mia');
  await firm.agree(run, 'fay', 'fay', { variables: { amount: 200 } });
  const late = await firm.call('run_process', { taskId, userId: 'mia', approvalStatus: 'agreed' });
  expect([late.error.code, openSteps(await firm.read(run))]).toEqual(['task_closed', ['mia']]);
});

test('a raised amount goes back for the approval that it had skipped', async () => {
  const run = await firm.agree(await firm.start('threshold', { amount: 10 }), 'fay', 'fay', {
    variables: { amount: 5000 },
  });
  expect([openSteps(run), run.variables.amount]).toEqual([['mia'], 5000]);
});

test('a value that two branches wrote stays when one of them is sent back', async () => {
  const run = await firm.start('sameValue', { amount: 3 });
  await firm.agree(run, 'mia', 'mia');
  await firm.agree(run, 'a', 'eve', { variables: { risk: 9 } });
  await firm.agree(run, 'b', 'fay', { variables: { risk: 9 } });
  const back = await firm.act(run, 'a2', 'eve', { targetActivityId: 'mia' }, 'sendback_process');
  expect(back.variables.risk).toBe(9);
  await firm.agree(run, 'mia', 'mia');
  await firm.agree(run, 'a', 'eve');
  expect(openSteps(await firm.agree(run, 'a2', 'eve'))).toEqual(['fred']);
});

describe('the starter is left out', () => {
  test.each(['yamlRole', 'bpmnRole'])('of a first step that has their role, in %s', async (code) => {
    const run = await firm.start(code, { amount: 1 }, { userId: 'fay' });
    expect((await firm.agree(run, 'review', 'fay')).error.code).toBe('not_assignee');
    expect((await firm.act(run, 'review', 'fred', { toUserId: 'fay' }, 'delegate_task')).error.code).toBe(
      'forbidden',
    );
    expect((await firm.act(run, 'review', undefined, { users: ['fay'] }, 'reassign_task')).error.code).toBe(
      'forbidden',
    );
  });

  test.each(['yamlNamed', 'bpmnNamed'])(
    'where they name themselves, and no run is begun, in %s',
    async (code) => {
      const { error } = await firm.start(code, { amount: 1, approver: 'sam' }, { appInstanceId: code });
      expect(error).toMatchObject({
        code: 'self_approval',
        message: expect.stringMatching(/"review".*allowSelf/),
      });
      expect((await firm.call('get_process_instances_by_app', { appInstanceId: code })).data).toEqual([]);
    },
  );

  test('of a later step, which is an incident until it is reassigned', async () => {
    const run = await firm.agree(await firm.start('bpmnLater', { amount: 1, approver: 'sam' }), 'mia', 'mia');
    expect(run.incidents).toMatchObject([{ activityId: 'review', code: 'self_approval' }]);
    expect((await firm.agree(run, 'review', 'sam')).error.code).toBe('not_assignee');
    expect((await firm.act(run, 'review', undefined, { users: ['fay'] }, 'reassign_task')).status).toBe(
      'waiting_for_input',
    );
  });

  test("of the example purchase's first task, which cannot be delegated to them", async () => {
    const { call } = await connect('Streamable HTTP', (await serve(PACKAGED_CONFIG)).api);
    const variables = { item: 'Kettle', amount: 80 };
    const run = await call('start_process', {
      processCode: 'purchase',
      userId: 'alice',
      appInstanceId: 'k',
      variables,
    });
    const handed = await call('delegate_task', {
      taskId: run.openTasks[0].taskId,
      userId: 'bob',
      toUserId: 'alice',
    });
    expect(handed.error.code).toBe('forbidden');
  });
});

test.each(['yamlDeclared', 'bpmnDeclared'])(
  'a start takes no variable beside the parameters, in %s',
  async (code) => {
    const { error } = await firm.start(code, { amount: 1, trusted: true });
    expect(error).toMatchObject({ code: 'invalid_arguments', message: expect.stringContaining('trusted') });
  },
);

test("nor does the starter's own task", async () => {
  const run = await firm.start('bpmnDeclared', { amount: 1 });
  expect((await firm.act(run, 'request', 'sam', { variables: { trusted: true } })).error.code).toBe(
    'invalid_arguments',
  );
  await firm.act(run, 'request', 'sam');
  expect(openSteps(await firm.agree(run, 'mia', 'mia'))).toEqual(['fay']);
});

test.each(['yamlRetry', 'bpmnRetry'])(
  'retry_run with another amount asks again who had agreed, in %s',
  async (code) => {
    const run = await firm.start(code, { amount: 11 });
    firm.bank.reset();
    firm.bank.script.push({ declines: 400 });
    await firm.agree(run, 'review', 'mia');
    const { processInstanceId } = await firm.until(run, 'incident');
    const retried = await firm.call('retry_run', { processInstanceId, variables: { amount: 12 } });
    expect([openSteps(retried), retried.waitingFor]).toEqual([['review'], undefined]);
    await firm.agree(run, 'review', 'mia');
    await firm.until(run, 'success');
    expect(firm.paid()).toEqual([12]);
  },
);

describe.each([
  ['YAML', 'yamlRetry', 'yamlRole'],
  ['BPMN', 'bpmnRetry', 'bpmnRole'],
])('a task in %s that nobody can act on is an incident at once, and clears by itself', (_, byId, byRole) => {
  const without = (...ids) => ({
    'people.yaml': {
      users: PEOPLE.users.filter(({ id }) => !ids.includes(id)).map(({ id, roles }) => ({ id, roles })),
    },
  });

  test('when its only holder leaves, or its role is emptied', async () => {
    const other = await company(files);
    const runs = [await other.start(byId, { amount: 1 }), await other.start(byRole, { amount: 1 })];
    const statuses = async () => Promise.all(runs.map(async (run) => (await other.read(run)).status));
    writeFiles(other.folder, without('mia', 'fay'));
    await other.reload();
    expect(await statuses()).toEqual(['incident', 'waiting_for_input']);
    writeFiles(other.folder, without('mia', 'fay', 'fred'));
    await other.reload();
    expect(await statuses()).toEqual(['incident', 'incident']);
    await other.api.send('PUT', '/api/users/newcomer', { roles: ['finance'] });
    expect(await statuses()).toEqual(['incident', 'waiting_for_input']);
    await other.api.send('PUT', '/api/users/newcomer', { roles: [] });
    await other.api.send('PUT', '/api/users/mia', {});
    expect(await statuses()).toEqual(['waiting_for_input', 'incident']);
  });
});
