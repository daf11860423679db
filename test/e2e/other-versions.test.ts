import { describe, expect, test } from 'vitest';
import { restored } from '../support/earlier-data.js';
import { bpmn, calls, service, user } from '../support/model.js';
import { BOSS, PAY, serveWithBank } from '../support/payments.js';
import { project, REVISIONS, restOf } from '../support/projects.js';
import { POSTGRES, serve } from '../support/server.js';

const FILE = 'projects/p.yaml';
const release = (version, steps, more) =>
  project('p', [{ id: 'claim', async: true, steps }], { version, ...more });
const PAYOUT = { id: 'out', process: 'payout' };
const codeOf = (answer) => answer.error?.code ?? answer.code ?? 'started';

/** The processes `payout`, which pays, and `expense`, which calls it. Each takes the keys of its file's top. */
const NOTATIONS = {
  BPMN: {
    payout: (approves, keys) => ({
      'processes/payout.bpmn': bpmn(
        `start > ${approves ? 'mia > ' : ''}pay > end`,
        { pay: service },
        'payout',
      ),
      'processes/payout.bind.yaml': { steps: { pay: { call: 'bank.pay' } }, ...keys },
    }),
    expense: (approves, keys) => ({
      'processes/expense.bpmn': bpmn(
        `start > ${approves ? 'mia > ' : ''}out > end`,
        { out: calls('payout') },
        'expense',
      ),
      'processes/expense.bind.yaml': { decides: true, ...keys },
    }),
  },
  YAML: {
    payout: (approves, keys) => ({
      'processes/payout.yaml': { code: 'payout', steps: approves ? [BOSS, PAY] : [PAY], ...keys },
    }),
    expense: (approves, keys) => ({
      'processes/expense.yaml': { code: 'expense', steps: approves ? [BOSS, PAYOUT] : [PAYOUT], ...keys },
    }),
  },
};

/** 1.0.0 pays at once, and 1.1.0 has mia approve first. */
async function withApprovalAdded(files) {
  const server = await serveWithBank({ [FILE]: release('1.0.0', [PAY]), ...files });
  await server.write({ [FILE]: release('1.1.0', [BOSS, PAY]) });
  return server;
}

describe.each(Object.entries(NOTATIONS))('in %s', (_, { payout, expense }) => {
  const CLAIM = [{ id: 'file', process: 'expense' }];

  test('once 1.1.0 adds an approval, an ordinary key is turned away from 1.0.0, the draft, the old process and the payout', async () => {
    const { sam, write, paid, runs, miaAgrees, ended } = await serveWithBank({
      ...payout(false),
      ...expense(false),
      [FILE]: release('1.0.0', CLAIM),
    });
    await write({ ...expense(true), [FILE]: release('1.1.0', CLAIM) });
    await write({ [FILE]: release('1.1.0', [PAYOUT]) });

    expect((await sam.enter('p', '1.0.0', 'claim')).error).toEqual({
      code: 'version_retired',
      message:
        '"claim" of version 1.0.0 cannot be started, since its approvals are not those of version 1.1.0. ' +
        'Use version 1.1.0, with the target latest. An open MCP session must connect again to get it.',
    });
    expect(codeOf(await sam.enter('p', 'draft', 'claim'))).toBe('version_retired');
    expect((await sam.start('expense', { version: 1 })).error).toEqual({
      code: 'version_retired',
      message:
        'Version 1 of "expense" is retired, since its approvals are not those of the newest version. ' +
        'Leave version out, to start version 2.',
      useVersion: 2,
    });
    expect((await sam.start('payout')).error).toEqual({
      code: 'forbidden',
      message:
        '"payout" is called after an approval, and cannot be started directly. Start the process "expense" or ' +
        'the entrypoint "claim" of the project "p". Its author can allow a direct start with startable: true.',
    });
    expect([await runs(), paid()]).toEqual([[], 0]);

    const run = await sam.rest('p').begin('claim');
    await miaAgrees();
    await ended(run);
    expect(paid()).toBe(1);
  });

  test('keepOpen lets an old version of a process start, until it is taken out again', async () => {
    const { sam, write, paid, ended } = await serveWithBank(payout(false));
    await write(payout(true, { keepOpen: [1] }));
    await ended(await sam.start('payout', { version: 1 }));
    await write(payout(true));
    expect([codeOf(await sam.start('payout', { version: 1 })), paid()]).toEqual(['version_retired', 1]);
    expect(codeOf(await sam.start('payout', { version: 2 }))).toBe('started');
  });

  test('startable lets a called process start directly, and no permission does', async () => {
    const { api, sam, write, paid, ended } = await serveWithBank({ ...payout(false), ...expense(true) });
    const asAdministrator = await api.tool('start_process', {
      processCode: 'payout',
      userId: 'sam',
      appInstanceId: '1',
    });
    expect([codeOf(asAdministrator), paid()]).toEqual(['forbidden', 0]);
    await write(payout(false, { startable: true }));
    await ended(await sam.start('payout'));
    expect(paid()).toBe(1);
  });

  test('a release goes on calling the version that it pinned, and says so, until the next release retires it', async () => {
    const { sam, write, paid, ended, warned } = await serveWithBank({
      ...payout(false),
      [FILE]: release('1.0.0', [PAYOUT]),
    });
    await write(payout(true));
    expect(warned()).toEqual([
      'Process "payout", version 2, retires 1, whose approvals differ. Runs under way go on. ' +
        'To let callers start such a version, list it under keepOpen.',
      'Project "p", version 1.0.0, still calls version 1 of "payout", whose approvals are not those of version 2. ' +
        'Release the project again to call that.',
    ]);
    await ended(await sam.rest('p').begin('claim'));
    expect(codeOf(await sam.start('payout', { version: 1 }))).toBe('version_retired');
    await write({ [FILE]: release('1.0.1', [PAYOUT]) });
    expect([codeOf(await sam.enter('p', '1.0.0', 'claim')), paid()]).toEqual(['version_retired', 1]);
  });

  test('lists and descriptions say which processes their reader cannot start', async () => {
    const { api, sam, write } = await serveWithBank({ ...payout(false), ...expense(false) });
    const listed = async () =>
      (await sam.call('list_processes', {})).data.map(({ processCode, cannotStart }) => [
        processCode,
        cannotStart?.code,
      ]);
    expect(await listed()).toEqual([
      ['expense', undefined],
      ['payout', undefined],
    ]);
    await write(expense(true));
    expect(await listed()).toEqual([
      ['expense', undefined],
      ['payout', 'forbidden'],
    ]);
    const old = { processCode: 'expense', version: 1 };
    const { code, message } = (await sam.start('expense', old)).error;
    expect((await sam.call('describe_process', old)).cannotStart).toEqual({ code, message });
    expect(await api.must('describe_process', old)).not.toHaveProperty('cannotStart');
  });
});

describe('a retired release', () => {
  test('is turned away over REST and by preflight, and its requestId stays unused', async () => {
    const { sam, paid, runs } = await withApprovalAdded();
    const routes = sam.rest('p');
    for (const [path, more] of [['/runs', { requestId: 'once' }], ['/preflight']]) {
      const { status, body } = await routes.send('POST', path, {
        entrypointId: 'claim',
        target: '1.0.0',
        ...more,
      });
      expect([status, body.code, body.useVersion]).toEqual([409, 'version_retired', '1.1.0']);
    }
    expect([await runs(), paid()]).toEqual([[], 0]);
    expect((await routes.begin('claim', {}, { requestId: 'once' })).status).toBe('waiting_for_input');
  });

  test('is turned away by the tools that map to it, and each list says so', async () => {
    const fixed = { projectId: 'p', entrypointId: 'claim', target: '1.0.0' };
    const { sam, paid } = await withApprovalAdded({
      'tools/claims.yaml': {
        tools: [
          { name: 'old', entrypoint: { project: 'p', id: 'claim', target: '1.0.0' } },
          { name: 'current', entrypoint: { project: 'p', id: 'claim' } },
          { name: 'mapped', operation: 'startWorkflowRun', with: fixed },
        ],
      },
    });
    const { message } = (await sam.call('old', {})).error;
    expect([codeOf(await sam.call('old', {})), codeOf(await sam.call('mapped', {})), paid()]).toEqual([
      'version_retired',
      'version_retired',
      0,
    ]);
    const described = Object.fromEntries(
      (await sam.client.listTools()).tools.map((tool) => [tool.name, tool.description]),
    );
    const warning = `Do not call this tool. ${message} claim`;
    expect([described.old, described.current, (await sam.on('p', '1.0.0')).tools[0].description]).toEqual([
      warning,
      'claim',
      warning,
    ]);
    expect((await sam.rest('p').get('?target=1.0.0')).entrypoints[0].cannotStart).toEqual({
      code: 'version_retired',
      message,
    });
  });

  test.each(REVISIONS)(
    'pays nothing for a client that connected before the approval was added, on %s',
    async (revision) => {
      const { sam, write, paid } = await serveWithBank({ [FILE]: release('1.0.0', [PAY]) });
      const { call } = await sam.on('p', undefined, revision);
      expect((await call('claim', {})).status).toBe('success');
      await write({ [FILE]: release('1.1.0', [BOSS, PAY]) });
      const { error, status } = await call('claim', {});
      // Only the earlier revision has sessions, which keep their version.
      expect([error?.code ?? status, paid()]).toEqual([
        revision === REVISIONS[0] ? 'version_retired' : 'waiting_for_input',
        1,
      ]);
    },
  );

  test('starts for a key with definitions.write, and so does the draft', async () => {
    const { callerOf, write, paid } = await withApprovalAdded();
    await write({ [FILE]: release('1.1.0', [PAY]) });
    const author = await callerOf({ permissions: ['runs.create', 'definitions.write'] });
    for (const target of ['1.0.0', 'draft'])
      expect((await author.enter('p', target, 'claim')).status).toBe('success');
    expect(paid()).toBe(2);
  });

  test('starts while keepOpen lists it, which takes no release and is no change of content', async () => {
    const { api, sam, write, warned, paid } = await withApprovalAdded();
    const before = warned();
    await write({ [FILE]: release('1.1.0', [BOSS, PAY], { keepOpen: ['1.0.0'] }) });
    expect((await sam.enter('p', '1.0.0', 'claim')).status).toBe('success');
    await write({ [FILE]: release('1.1.0', [BOSS, PAY]) });
    expect([codeOf(await sam.enter('p', '1.0.0', 'claim')), paid(), warned()]).toEqual([
      'version_retired',
      1,
      before,
    ]);
    const events = (await api.get('/api/audit?limit=500')).data.filter(
      ({ type }) => type === 'release.exemptions_set',
    );
    expect(events.map(({ keepOpen }) => keepOpen)).toEqual([['1.0.0'], []]);
  });

  test('starts again when it is put back online', async () => {
    const { api, sam } = await withApprovalAdded();
    expect(codeOf(await sam.enter('p', '1.0.0', 'claim'))).toBe('version_retired');
    await restOf(api, 'p').send('PUT', '/online', { version: '1.0.0' });
    expect((await sam.enter('p', '1.0.0', 'claim')).status).toBe('success');
  });

  test('finishes its runs, which call the process versions that it pinned', async () => {
    const { payout } = NOTATIONS.YAML;
    const { sam, write, paid, miaAgrees, ended } = await serveWithBank({
      ...payout(false),
      [FILE]: release('1.0.0', [BOSS, PAYOUT]),
    });
    const run = await sam.rest('p').begin('claim');
    await write({ ...payout(true), [FILE]: release('1.1.0', [BOSS, PAYOUT]) });
    expect(codeOf(await sam.enter('p', '1.0.0', 'claim'))).toBe('version_retired');
    await miaAgrees();
    await ended(run);
    expect(paid()).toBe(1);
  });

  test.runIf(POSTGRES)('is turned away by another replica from its next call on', async () => {
    const { sam, write, store, folder, paid } = await serveWithBank({ [FILE]: release('1.0.0', [PAY]) });
    await write({ [FILE]: release('1.0.1', [PAY]) });
    const other = await serve(folder, { store, apply: false });
    const routes = restOf({ url: other.url, headers: sam.key.headers }, 'p');
    await routes.until(await routes.begin('claim', {}, { target: '1.0.0' }), 'success');
    await write({ [FILE]: release('1.1.0', [BOSS, PAY]) });
    expect([codeOf(await routes.begin('claim', {}, { target: '1.0.0' })), paid()]).toEqual([
      'version_retired',
      1,
    ]);
  });
});

describe('a step or hook that starts a retired version', () => {
  const OLD = { projectId: 'p', entrypointId: 'claim', target: '1.0.0' };

  test('acts with the key that started its run', async () => {
    const step = { id: 'begin', call: 'startWorkflowRun', with: OLD, catch: 'end' };
    const entrypoints = (steps) => [
      { id: 'claim', steps },
      { id: 'relay', steps: [step], output: { code: '= begin.error.code' } },
    ];
    const { sam, callerOf, write, paid } = await serveWithBank({ [FILE]: project('p', entrypoints([PAY])) });
    await write({ [FILE]: project('p', entrypoints([BOSS, PAY]), { version: '1.1.0' }) });
    expect([(await sam.enter('p', 'latest', 'relay')).output, paid()]).toEqual([
      { code: 'version_retired' },
      0,
    ]);
    const author = await callerOf({ permissions: ['runs.create', 'definitions.write'] });
    expect((await author.enter('p', 'latest', 'relay')).output).toEqual({ code: null });
    await expect.poll(paid).toBe(1);
  });

  test('is turned away as a hook, whoever started the run', async () => {
    const hooks = { 'task.created': { call: 'startWorkflowRun', with: { ...OLD, userId: 'sam' } } };
    const { api, logs, paid, runs } = await withApprovalAdded({ 'server.yaml': { on: hooks } });
    await restOf(api, 'p').begin('claim', {}, { userId: 'sam' });
    await expect.poll(() => logs.join('')).toContain('of version 1.0.0 cannot be started');
    expect([(await runs()).length, paid()]).toEqual([1, 0]);
  });
});

describe('an entrypoint that the online version has renamed or dropped', () => {
  const READ = { id: 'look', steps: [{ id: 'read', call: 'bank.balance' }] };
  const startsOld = async (old, online) => {
    const { sam, write, paid } = await serveWithBank({ [FILE]: release('1.0.0', old) });
    await write({ [FILE]: project('p', online, { version: '2.0.0' }) });
    return { answer: await sam.enter('p', '1.0.0', 'claim'), paid: paid() };
  };

  test('is turned away if the approval came with the new name', async () => {
    const { answer, paid } = await startsOld([PAY], [READ, { id: 'request', steps: [BOSS, PAY] }]);
    expect([codeOf(answer), paid]).toEqual(['version_retired', 0]);
    expect(answer.error.message).toMatch(/It has no "claim", but "look", "request"\.$/);
  });

  test('is turned away if its name has stayed, and its payment has moved behind an approval', async () => {
    const { answer, paid } = await startsOld(
      [PAY],
      [
        { ...READ, id: 'claim' },
        { id: 'request', steps: [BOSS, PAY] },
      ],
    );
    expect([codeOf(answer), paid]).toEqual(['version_retired', 0]);
  });

  test('starts if it has the approvals of its successor', async () => {
    const { answer } = await startsOld([BOSS, PAY], [{ id: 'request', steps: [BOSS, PAY] }]);
    expect(answer.status).toBe('waiting_for_input');
  });

  test('starts if the online version has no decision at all', async () => {
    expect((await startsOld([PAY], [READ])).paid).toBe(1);
  });
});

describe('a project with no online version', () => {
  test('starts its draft', async () => {
    const { sam } = await serveWithBank({ [FILE]: release(undefined, [BOSS, PAY]) });
    expect((await sam.enter('p', 'draft', 'claim')).status).toBe('waiting_for_input');
  });

  test('holds the releases that it once had against its draft', async () => {
    const { api, sam, write, paid } = await withApprovalAdded();
    await write({ [FILE]: project('other', []) });
    await restOf(api, 'p').draft(release(undefined, [BOSS, PAY]));
    const begin = (target) => sam.rest('p').begin('claim', {}, { target });
    expect([await begin('1.0.0'), paid()]).toMatchObject([
      { code: 'version_retired', useVersion: 'draft' },
      0,
    ]);
    expect((await begin('1.1.0')).status).toBe('waiting_for_input');
  });
});

describe('the versions that a change retires', () => {
  test('are named by a release and by a rollback, each once', async () => {
    const { api } = await serveWithBank();
    const routes = restOf(api, 'p');
    const retiredBy = async (version, steps, more) => {
      await routes.draft(release(undefined, steps, more));
      return (await routes.release(version)).body.retires;
    };
    for (const version of ['1.0.0', '1.0.1', '1.0.2'])
      expect(await retiredBy(version, [PAY])).toBeUndefined();
    const keepOpen = ['1.0.1'];
    expect(await retiredBy('1.1.0', [BOSS, PAY], { keepOpen })).toEqual(['1.0.0', '1.0.2']);
    expect(await retiredBy('1.1.1', [BOSS, PAY, { ...PAY, id: 'tip' }], { keepOpen })).toBeUndefined();
    expect(await retiredBy('1.2.0', [BOSS, { ...BOSS, id: 'again' }, PAY], { keepOpen })).toEqual([
      '1.1.0',
      '1.1.1',
    ]);
    expect((await routes.send('PUT', '/online', { version: '1.1.0' })).body).toEqual({
      projectId: 'p',
      version: '1.1.0',
      retires: ['1.2.0'],
    });
    const events = (await api.get('/api/audit?limit=500')).data.filter(
      ({ type }) => type === 'release.versions_retired',
    );
    expect(events.map(({ version }) => version)).toEqual(['1.1.0', '1.2.0', '1.1.0']);
  });

  test('are named when a diagram is deployed', async () => {
    const { api } = await serveWithBank();
    await api.deploy(bpmn('start > mia > end'));
    const { body } = await api.deploy(bpmn('start > mia > second > end', { second: user('fay') }));
    expect(body.data).toEqual([{ processCode: 'p', version: 2, retires: [1] }]);
  });

  test('are logged when the folder is applied, and not again', async () => {
    const { warned, reload } = await withApprovalAdded();
    await reload();
    expect(warned()).toEqual([
      'Project "p", version 1.1.0, retires 1.0.0, whose approvals differ. Runs under way go on. ' +
        'To let callers start such a version, list it under keepOpen.',
    ]);
  });
});

test('an old version takes no variable that the newest has shut out by declaring its parameters', async () => {
  const { payout } = NOTATIONS.BPMN;
  const { sam, write } = await serveWithBank(payout(true));
  await write(payout(true, { parameters: { memo: { type: 'string' } } }));
  expect(
    (await sam.start('payout', { version: 1, variables: { memo: 'Taxi', skip: true } })).error,
  ).toMatchObject({
    code: 'version_retired',
    message: expect.stringContaining('no longer starts with "skip", which'),
  });
  expect((await sam.start('payout', { version: 1, variables: { memo: 'Taxi' } })).version).toBe(1);
});

// The fixture holds graphs of format 1. `files` were applied after a first version that had no approval.
test('after an upgrade, an unchanged version stays open, and one without the approval is retired', async () => {
  const { store, files } = await restored('approval-added');
  const { sam, write, paid, warned } = await serveWithBank(files, { store });
  expect(warned()).toEqual([]);
  // The project calls `written` after the decision of `drawn`.
  const written = { ...files['processes/written.yaml'], startable: true };
  await write({ [FILE]: { ...files[FILE], version: '1.1.1' }, 'processes/written.yaml': written });
  const variables = { amount: 500 };
  const outcomes = [];
  for (const code of ['drawn', 'written'])
    for (const version of [1, 2, 3]) outcomes.push(codeOf(await sam.start(code, { version, variables })));
  for (const target of ['1.0.0', '1.1.0', 'draft'])
    outcomes.push(codeOf(await sam.enter('p', target, 'claim', variables)));
  expect([outcomes, paid()]).toEqual([Array(3).fill(['version_retired', 'started', 'started']).flat(), 0]);
});
