import { createHash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test, vi } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { backup, restore } from '../../src/cli/backup.js';
import { Api, openSteps } from '../support/api.js';
import { folderOf } from '../support/files.js';
import { DOCUMENTS, headings, indexed, provider, searcher } from '../support/knowledge.js';
import { and, bpmn, catches, role, timer } from '../support/model.js';
import { approve, ask, PEOPLE, project, restOf } from '../support/projects.js';
import { newStore, POSTGRES, run, serve } from '../support/server.js';

const FIXTURES = packagePath('test/backup/fixtures');
const CONTRACT = 'Tab\t, "quote", \\N, 合同 and a \0 byte';
const NOTE = 'Line\nbreak, \\u0000, \u2028 and 😀';
const stand = await provider();
const SETTINGS = { 'server.yaml': stand.settings() };
const env = { KEY: 'k' };
const doc = { type: 'file', required: true };

/** An embedded server with one of each thing in flight. `facts` is what a caller would have kept. */
async function populated() {
  const files = {
    ...SETTINGS,
    ...DOCUMENTS,
    'people.yaml': PEOPLE,
    'processes/p.bpmn': bpmn(['start > f', 'f > a > j', 'f > b > j', 'j > end'], {
      f: and,
      j: and,
      b: role('finance'),
    }),
    'processes/nap.bpmn': bpmn('start > pause > end', { pause: catches(timer('PT1H')) }, 'nap'),
    'processes/long.yaml': {
      code: 'long',
      steps: [
        approve('before', { by: { user: 'mia' } }),
        { id: 'many', each: Array(250).fill(1), set: {} },
        approve('after', { by: { user: 'fay' } }),
      ],
    },
    'projects/a.yaml': project('a', [
      {
        id: 'sign',
        parameters: { doc },
        steps: [ask('why'), approve('boss', { by: { manager: true } })],
        output: { why: '= why.why' },
      },
    ]),
  };
  const server = await serve(files, { env, store: await newStore({ embedded: true }) });
  const { api } = server;
  const sam = await api.account('sam', { projects: ['a'] });
  const { id: fileId } = await restOf(sam, 'a').upload(CONTRACT);
  const asking = await restOf(sam, 'a').begin('sign', { doc: { id: fileId } });
  const halfway = await api.agree(await api.start('p', { variables: { note: NOTE }, requestId: 'first' }));
  const archived = await api.agree(await api.start('long'));
  const timed = await api.start('nap');
  await indexed(api);
  return { ...server, facts: { key: sam.key, fileId, asking: asking.runId, halfway, archived, timed } };
}

async function finishEverything(store, { key, fileId, asking, halfway, archived, timed }) {
  stand.requests = [];
  const { api, database, url } = await serve(SETTINGS, { env, store, apply: false });
  const sam = restOf(new Api(url, { 'X-Api-Key': key }), 'a');
  expect((await sam.send('GET', `/files/${fileId}`)).text).toBe(CONTRACT);
  const { pendingInput } = await sam.answer(await sam.get(`/runs/${asking}`), { why: 'Because' });
  await api.must('run_process', { taskId: pendingInput.taskId, userId: 'mia', approvalStatus: 'agreed' });
  expect(await sam.get(`/runs/${asking}`)).toMatchObject({ status: 'success', output: { why: 'Because' } });

  expect(openSteps(await api.reread(halfway))).toEqual(['b']);
  const done = await api.agree(halfway, { userId: 'fay' });
  expect(done).toMatchObject({ status: 'success', variables: { note: NOTE } });
  const trace = await api.must('get_approval_trace', { taskId: halfway.openTasks[0].taskId });
  expect(trace.data.map(({ activityId }) => activityId)).toEqual(['a', 'b']);
  expect((await api.start('p')).processInstanceId).toBeGreaterThan(timed.processInstanceId);

  if (archived) {
    expect(await database.query('select from signoff.run_archives')).toHaveLength(1);
    const back = await api.must('sendback_process', { taskId: archived.openTasks[0].taskId, userId: 'fay' });
    expect(openSteps(back)).toEqual(['before']);
    expect((await api.agree(await api.agree(back))).status).toBe('success');
  }

  // The timer of a fixture is long past, and a new one is an hour away.
  await database.query(`update signoff_jobs.job set start_after = now() where start_after = $1`, [
    timed.waitingFor[0].at,
  ]);
  await expect.poll(async () => (await api.reread(timed)).status).toBe('success');

  const found = await searcher(api)('bill', { mode: 'semantic' });
  expect([found.mode, headings(found.data), stand.texts()]).toEqual(['semantic', ['Money'], ['bill']]);
  expect(await database.query(`select from pg_indexes where indexdef like '%hnsw%'`)).toHaveLength(1);
}

/** A command's own function, with its settings from a folder. It gives what was printed. */
async function command(action, path, store, more) {
  const config = folderOf({ 'server.yaml': { logLevel: 'error' }, 'people.yaml': 'broken: [' });
  vi.stubEnv('DATABASE_URL', store.env.DATABASE_URL);
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  try {
    await action(path, { config, data: store.data, ...more });
    return log.mock.calls.join();
  } finally {
    log.mockRestore();
    vi.unstubAllEnvs();
  }
}

const source = await populated();
const file = join(folderOf(), 'all.backup');
const made = run(['backup', file, '--data', source.store.data]);
await made.exited;
if (process.env.NEW_FIXTURE) {
  copyFileSync(file, join(FIXTURES, `${process.env.NEW_FIXTURE}.backup`));
  writeFileSync(
    join(FIXTURES, `${process.env.NEW_FIXTURE}.json`),
    `${JSON.stringify(source.facts, null, 2)}\n`,
  );
}

test(`a running embedded server is backed up and restored into ${POSTGRES ? 'PostgreSQL' : 'a new folder'}, where its runs finish`, async () => {
  expect(made.output).toContain('(runs: 4, jobs: 1, files: 1, keys: 1, documents: 2)');
  if (process.platform !== 'win32') expect(statSync(file).mode & 0o777).toBe(0o600);
  const store = POSTGRES ? await newStore() : { data: join(folderOf(), 'new'), env: {} };
  const restoring = run(['restore', file, '--data', store.data], store);
  expect([await restoring.exited, restoring.output]).toEqual([
    0,
    expect.stringContaining('is restored from'),
  ]);
  await finishEverything(store, source.facts);
});

test('a backup of a restored database has the same lines, also after a way back to embedded', async () => {
  const linesOf = (path) => gunzipSync(readFileSync(path)).toString().split('\n').slice(1, -2);
  let last = file;
  for (const store of [await newStore(), await newStore({ embedded: true })].slice(POSTGRES ? 0 : 1)) {
    await command(restore, last, store, { holdWrites: false });
    last = join(folderOf(), 'again.backup');
    await command(backup, last, store);
    expect(linesOf(last)).toEqual(linesOf(file));
  }
});

test.each(readdirSync(FIXTURES).filter((name) => name.endsWith('.backup')))(
  'the backup %s of an earlier release opens whole',
  async (name) => {
    const store = await newStore();
    await command(restore, join(FIXTURES, name), store);
    await finishEverything(
      store,
      JSON.parse(readFileSync(join(FIXTURES, name.replace(/backup$/, 'json')), 'utf8')),
    );
  },
);

test('a damaged or newer backup changes nothing, and neither does a sound one where there is data or a server', async () => {
  const target = await serve({ 'processes/q.bpmn': bpmn('start > a > end', {}, 'q') });
  const { store } = target;
  const waiting = await target.api.start('q');
  await expect(command(restore, file, store, { force: true })).rejects.toThrow(/in use/);
  await target.close();
  await expect(command(restore, file, store)).rejects.toThrow(/holds data.*--force/);

  const bytes = readFileSync(file);
  const text = gunzipSync(bytes).toString();
  const body = text.slice(0, text.lastIndexOf('{"sha256"'));
  const resealed = (lines) =>
    gzipSync(`${lines}{"sha256":"${createHash('sha256').update(lines).digest('hex')}"}\n`);
  const faults = [
    [bytes.subarray(0, -20), /is damaged/],
    [bytes.map((byte, index) => (index === 2000 ? byte ^ 1 : byte)), /is damaged/],
    [gzipSync(body), /cut short/],
    [gzipSync(text.replace('waiting_for_input', 'success')), /digest is wrong/],
    [Buffer.from('PGDMP'), /is not a backup/],
    [Buffer.alloc(0), /is damaged/],
    [resealed(body.replace('"migrations":', '"migrations":99')), /which is newer/],
    [resealed(body.replace('"table":"tasks"', '"table":"tasks; --"')), /never had/],
    [resealed(body.replace(/(\{"table":"runs".*\n)(.*\n)/, '$1$2$2')), /duplicate key/],
  ];
  for (const [content, cause] of faults) {
    const path = join(folderOf({ bad: content }), 'bad');
    await expect(command(restore, path, store, { force: true })).rejects.toThrow(cause);
  }
  await expect(command(restore, `${file}x`, store)).rejects.toThrow(/cannot be read/);
  const after = await serve({}, { store, apply: false });
  expect((await after.api.agree(waiting)).status).toBe('success');
  await after.close();
  expect(await command(restore, file, store, { force: true })).toContain('runs: 4');
});

test('a backup that cannot be made leaves the one before it, and only the local key gets one from a server', async () => {
  const folder = folderOf({ 'all.backup': 'before' });
  const empty = POSTGRES ? await newStore() : { data: folderOf(), env: {} };
  await expect(command(backup, join(folder, 'all.backup'), empty)).rejects.toThrow(/no data/);
  expect([readdirSync(folder), readFileSync(join(folder, 'all.backup'), 'utf8')]).toEqual([
    ['all.backup'],
    'before',
  ]);

  const lock = readdirSync(source.store.data).find((name) => name.startsWith('lock.'));
  const { port } = JSON.parse(readFileSync(join(source.store.data, lock), 'utf8'));
  for (const api of [source.api, new Api(`http://127.0.0.1:${port}`, { Authorization: 'Bearer other' })])
    expect((await api.send('GET', '/backup')).status).toBe(404);
});
