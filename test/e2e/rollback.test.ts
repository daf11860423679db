import { rmSync } from 'node:fs';
import { join as pathOf } from 'node:path';
import { describe, expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import { connect } from '../support/clients.js';
import { earlierData } from '../support/earlier-data.js';
import { writeFiles } from '../support/files.js';
import { bpmn } from '../support/model.js';
import {
  approve,
  ask,
  endpointOf,
  join,
  NEW,
  project,
  REVISIONS,
  restOf,
  text,
} from '../support/projects.js';
import { ADMIN_KEY, POSTGRES, run, serve } from '../support/server.js';

const FILE = 'projects/p.yaml';
const saying = (version, said) => project('p', [{ id: 'say', output: { said } }], { version });
const [ONE, TWO] = [saying('1.0.0', 'one'), saying('1.1.0', 'two')];

/** A server, with the ways to change its project and to see what a new MCP client gets. */
async function serveProject(files, options) {
  const server = await serve(files, options);
  const caller = { url: server.url, headers: { Authorization: `Bearer ${ADMIN_KEY}` } };
  const routes = restOf(server.api, 'p');
  const client = (revision = NEW, target = undefined) => join(revision, caller, endpointOf('p', target));
  const write = (changed) => writeFiles(server.folder, changed) && server.reload();
  return {
    ...server,
    routes,
    client,
    write,
    save: (content) => write({ [FILE]: content }),
    said: async (...how) => (await (await client(...how)).call('say', {})).output.said,
    putOnline: (version) => routes.send('PUT', '/online', { version }),
    releases: async () => (await routes.get('')).releases.map(({ version }) => version),
    wentOnline: async () =>
      (await server.api.get('/api/audit?limit=500')).data
        .filter(({ type }) => type === 'release.online')
        .map(({ version, keyId }) => [version, keyId]),
    restart: () => server.close().then(() => serveProject(server.folder, { store: server.store })),
  };
}

async function withTwoReleases() {
  const server = await serveProject({ [FILE]: ONE });
  await server.save(TWO);
  return server;
}

test.each(REVISIONS)(
  'a project file that is reverted to its earlier version is rolled back, on %s',
  async (revision) => {
    const { save, said, releases, wentOnline } = await withTwoReleases();
    expect(await said(revision)).toBe('two');
    await save(ONE);
    expect([await said(revision), await releases()]).toEqual(['one', ['1.1.0', '1.0.0']]);
    await save(TWO);
    expect(await said(revision)).toBe('two');
    expect(await wentOnline()).toEqual([
      ['1.0.0', 'system'],
      ['1.1.0', 'system'],
    ]);
  },
);

describe.each([
  ['BPMN', 'processes/q.bpmn', (who) => bpmn(`start > ${who} > end`, {}, 'q')],
  ['YAML', 'processes/q.yaml', (who) => ({ code: 'q', steps: [approve(who, { by: { user: who } })] })],
])('with a process in %s', (_, name, askingFor) => {
  const calling = (version) =>
    project('p', [{ id: 'call', async: true, steps: [{ id: 'q', process: 'q' }] }], { version });

  test('a reverted process file is deployed as the next version, once, and runs under way keep theirs', async () => {
    const { api, write, reload } = await serveProject({ [name]: askingFor('mia') });
    const { call } = await connect('Streamable HTTP', api);
    const start = (appInstanceId) =>
      call('start_process', { processCode: 'q', userId: 'sam', appInstanceId });
    await write({ [name]: askingFor('fay') });
    const before = await start('before');
    await write({ [name]: askingFor('mia') });
    await reload();
    const after = await start('after');
    expect([before.version, openSteps(before), after.version, openSteps(after)]).toEqual([
      2,
      ['fay'],
      3,
      ['mia'],
    ]);
    const agreed = { taskId: before.openTasks[0].taskId, userId: 'fay', approvalStatus: 'agreed' };
    expect((await call('run_process', agreed)).status).toBe('success');
  });

  test('a project that is rolled back calls the process that its release pinned', async () => {
    const { api, write, save, client } = await serveProject({
      [name]: askingFor('mia'),
      [FILE]: calling('1.0.0'),
    });
    await write({ [name]: askingFor('fay'), [FILE]: calling('1.1.0') });
    await save(calling('1.0.0'));
    await (await client()).call('call', {});
    const count = async (userId) => (await api.must('get_running_tasks', { userId })).data.length;
    expect([await count('mia'), await count('fay')]).toEqual([1, 0]);
  });
});

test('an earlier version with other content is an error at its line, and nothing of the folder is applied', async () => {
  const { write, said, api, folder, store, close } = await withTwoReleases();
  const error =
    /p\.yaml:2:1: Project "p", version 1\.0\.0: This version was released at 20.* with other content.* restore the file as it was then.* give it a new version/;
  await expect(
    write({ [FILE]: saying('1.0.0', 'three'), 'people.yaml': { users: [{ id: 'sam' }] } }),
  ).rejects.toThrow(error);
  expect([await said(), await said(NEW, 'draft'), (await api.get('/api/users')).data]).toEqual([
    'two',
    'two',
    [],
  ]);
  await close();
  const applying = run(['apply', '--config', folder, '--data', store.data], store);
  expect([await applying.exited, applying.output]).toEqual([1, expect.stringMatching(error)]);
});

test('comments, layout and defaults are not content, and the order of a form is', async () => {
  const asking = (version, fields) => project('p', [{ id: 'e', steps: [ask('q', fields)] }], { version });
  const { save, routes } = await serveProject({ [FILE]: asking('1.0.0', { a: text, b: text }) });
  await save(asking('1.1.0', { c: text }));
  await expect(save(asking('1.0.0', { b: text, a: text }))).rejects.toThrow(/other content/);
  const { entrypoints } = asking('1.0.0', { a: text, b: text });
  await save(
    `# Rolled back.\n${JSON.stringify({ runTools: false, entrypoints, version: '1.0.0', id: 'p' })}`,
  );
  expect((await routes.get('')).online).toBe('1.0.0');
});

test('an edit after a rollback changes only the draft', async () => {
  const { save, said, logs } = await withTwoReleases();
  await save(ONE);
  await save(saying('1.0.0', 'three'));
  expect([await said(), await said(NEW, 'draft')]).toEqual(['one', 'three']);
  expect(logs.join()).toContain('Only the draft has the change');
});

test.each([
  ['back', TWO, '1.0.0', 'one'],
  ['forward', ONE, '1.1.0', 'two'],
])(
  'a restart with an unchanged file leaves what the API has rolled %s',
  async (_, file, version, expected) => {
    const first = await withTwoReleases();
    await first.save(file);
    await first.putOnline(version);
    expect(await (await first.restart()).said()).toBe(expected);
  },
);

test('a file that takes a project back from the API puts its version online', async () => {
  const { folder, reload, routes, save, said } = await serveProject({ [FILE]: ONE });
  rmSync(pathOf(folder, FILE));
  await reload();
  await routes.draft(TWO);
  await routes.release('1.1.0');
  expect(await said()).toBe('two');
  await save(ONE);
  expect(await said()).toBe('one');
});

test('releases that another compiler made keep their content, and the file rolls back to them', async () => {
  const { store, projectFiles } = await earlierData();
  const before = await serve({}, { store, apply: false });
  await before.database.query(`update signoff.project_versions set hash = 'of another compiler'`);
  await before.close();

  const { said, releases, logs, save, routes } = await serveProject(
    { [FILE]: projectFiles['1.2.0'] },
    { store },
  );
  const online = async () => (await routes.get('')).online;
  expect([await online(), await releases()]).toEqual(['1.1.0', ['1.2.0', '1.1.0', '1.0.0']]);
  await save(projectFiles['1.0.0']);
  expect([await online(), await said()]).toEqual(['1.0.0', 'one']);
  await save(projectFiles['1.2.0']);
  expect([await online(), await said(), await releases()]).toEqual([
    '1.2.0',
    'two',
    ['1.2.0', '1.1.0', '1.0.0'],
  ]);
  expect(logs.join()).not.toContain('has changed since');
});

test('a file that was reverted before the upgrade is rolled back by the first start', async () => {
  const { store, projectFiles } = await earlierData();
  expect(await (await serveProject({ [FILE]: projectFiles['1.0.0'] }, { store })).said()).toBe('one');
});

test.skipIf(!POSTGRES)('replicas that apply a reverted file together roll back once, for all', async () => {
  const first = await withTwoReleases();
  const second = await serveProject(first.folder, { store: first.store });
  const passive = await serveProject({ [FILE]: TWO }, { store: first.store, apply: false });
  await Promise.all([first.save(ONE), second.reload()]);
  expect([await first.said(), await second.said(), await passive.said()]).toEqual(['one', 'one', 'one']);
  expect(await first.wentOnline()).toEqual([['1.0.0', 'system']]);
});
