import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  chownSync,
  cpSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statfsSync,
  truncateSync,
} from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { ownPostgres, POSTGRES_BIN } from '../faults/cluster.js';
import { openSteps } from '../support/api.js';
import { cleanUp } from '../support/cleanups.js';
import { folderOf } from '../support/files.js';
import { bpmn, catches, timer } from '../support/model.js';
import { accept, ask, join as connect, endpointOf, OLD, project } from '../support/projects.js';
import { ADMIN_KEY, newStore, serve, spawnServer } from '../support/server.js';

const { SMALL_DISK, PRLIMIT } = process.env;
const MIB = 1024 * 1024;
const FULL = { code: 'unavailable', message: expect.stringContaining('disk is full') };
const folder = folderOf({
  'processes/p.bpmn': bpmn('start > a > end'),
  'processes/nap.bpmn': bpmn('start > pause > end', { pause: catches(timer('PT1S')) }, 'nap'),
  'projects/a.yaml': project('a', [{ id: 'e', steps: [ask('why')] }]),
});

function smallFolder() {
  const { blocks, bsize } = statfsSync(SMALL_DISK);
  if (blocks * bsize > 512 * MIB) throw new Error('SMALL_DISK is too large to be filled by a test.');
  const path = mkdtempSync(join(SMALL_DISK, 'test-'));
  cleanUp(() => rmSync(path, { recursive: true, force: true }));
  return path;
}

async function smallStore() {
  const data = smallFolder();
  cpSync((await newStore({ embedded: true })).data, data, { recursive: true, preserveTimestamps: true });
  return { data, env: {} };
}

/** Fills the disk until only `left` is free, as another program might. Returns a function that frees the space. */
function fill(left = 0) {
  const path = join(smallFolder(), 'filler');
  const chunk = Buffer.alloc(MIB);
  expect(() => {
    for (let count = 0; count <= 512; count++) appendFileSync(path, chunk);
  }).toThrow('ENOSPC');
  if (left > 0) truncateSync(path, readFileSync(path).length - left);
  return () => rmSync(path);
}

const statusOf = async (api, path) => (await api.send('GET', path)).status;
const probes = async (api) => [await statusOf(api, '/health'), await statusOf(api, '/ready')];
const untilReady = (api) => expect.poll(() => probes(api)).toEqual([200, 200]);
const tryStart = (api, variables) =>
  api.tool('start_process', {
    processCode: 'p',
    userId: 'sam',
    appInstanceId: randomBytes(8).toString('hex'),
    variables,
  });

/** Starts runs that do not compress until one is refused. */
async function startUntilRefused(api) {
  const acknowledged = [];
  while (acknowledged.length < 500) {
    const result = await tryStart(api, { note: randomBytes(20_000).toString('hex') });
    if (result.error) return { acknowledged, error: result.error };
    acknowledged.push(result);
  }
  throw new Error('The disk never filled.');
}

async function finishAll(api, runs) {
  for (const run of runs) expect((await api.agree(run)).status).toBe('success');
}

describe.skipIf(!SMALL_DISK)('on a full disk', () => {
  test('the embedded database refuses writes and goes on reading, and all that waited is done when there is room', async () => {
    const { api, database, sweep, store, close } = await serve(folder, { store: await smallStore() });
    const waiting = await api.start('p');
    const { call } = await connect(OLD, api, '/mcp');
    await database.query(`update signoff.mcp_sessions set expires_at = now() + interval '10 minutes'`);
    const napping = await api.start('nap');
    const makeRoom = fill();

    const answer = {
      taskId: waiting.openTasks[0].taskId,
      userId: 'a',
      approvalStatus: 'agreed',
      requestId: 'r',
    };
    expect((await api.tool('run_process', answer)).error).toMatchObject(FULL);
    expect((await tryStart(api)).error).toMatchObject(FULL);
    expect(await api.send('PUT', '/api/users/kim', {})).toMatchObject({
      status: 503,
      headers: { 'retry-after': '1' },
      body: FULL,
    });
    expect(await probes(api)).toEqual([200, 503]);
    expect((await api.send('GET', '/metrics')).text).toMatch(/^signoff_disk_full 1$/m);
    await sweep();
    const { processInstanceId } = waiting;
    expect(openSteps(await call('get_process_instance', { processInstanceId }))).toEqual(['a']);

    makeRoom();
    expect(await probes(api)).toEqual([200, 200]);
    expect((await api.must('run_process', answer)).status).toBe('success');
    await expect.poll(async () => (await api.reread(napping)).status).toBe('success');
    await close();
    const again = await serve(folder, { store });
    expect((await again.api.reread(waiting)).status).toBe('success');
  });

  test('the embedded database is started again after a PANIC on its WAL, with all that was acknowledged', async () => {
    const { api, database } = await serve(folder, { store: await smallStore() });
    const acknowledged = [await api.start('p'), await api.start('p')];
    const makeRoom = fill(40 * MIB);
    const tooMuch = database.transaction(async (tx) => {
      await tx.query(`insert into signoff.facts values ('half done', '')`);
      await tx.query(
        `select pg_logical_emit_message(true, '', repeat('x', ${MIB})) from generate_series(1, 100)`,
      );
    });
    await expect(tooMuch).rejects.toMatchObject({ ...FULL, cause: expect.stringContaining('pg_wal') });
    expect((await tryStart(api)).error).toMatchObject(FULL);
    expect(await probes(api)).toEqual([200, 503]);

    makeRoom();
    await untilReady(api);
    await finishAll(api, acknowledged);
    expect(await database.query(`select from signoff.facts where name = 'half done'`)).toEqual([]);
    expect(await database.query('select pg_listening_channels() as channel')).toEqual([
      { channel: 'signoff' },
    ]);
    const client = api.with({ Authorization: `Bearer ${ADMIN_KEY}` });
    const { call } = await connect(OLD, client, endpointOf('a'), { answer: [accept({ why: 'Because' })] });
    expect((await call('e')).status).toBe('success');
  });

  test('a start fails with the cause, and the next one with room has lost nothing', async () => {
    const store = await smallStore();
    const first = await spawnServer(folder, store);
    const acknowledged = [await first.api.start('p')];
    await first.kill();
    for (const left of [0, 4096, MIB]) {
      const makeRoom = fill(left);
      await expect(spawnServer(folder, store)).rejects.toThrow(/^[^\n]*disk.* is full[^\n]*\n$/);
      makeRoom();
    }
    await finishAll((await spawnServer(folder, store)).api, acknowledged);
  });

  test('a first start fails with the cause, and leaves no part of a cluster', async () => {
    const store = { data: smallFolder(), env: {} };
    const makeRoom = fill(10 * MIB);
    await expect(spawnServer(folder, store)).rejects.toThrow(/^[^\n]*disk is full[^\n]*\n$/);
    expect(readdirSync(store.data)).toEqual(['lock.1']);
    makeRoom();
    const { api } = await spawnServer(folder, store);
    await finishAll(api, [await api.start('p')]);
  });

  test('a log that cannot be written does not end the server, and goes on when there is room', async () => {
    const log = join(smallFolder(), 'log');
    const under = ['/bin/sh', '-c', 'exec "$@" 2>>"$0"', log];
    const { api } = await spawnServer(folder, await newStore(), { under });
    const makeRoom = fill();
    // More than the server keeps of its log.
    const long = `/${'x'.repeat(15_000)}`;
    for (let count = 0; count < 100; count++) expect(await statusOf(api, long)).toBe(404);
    makeRoom();
    await expect
      .poll(async () => (await api.start('p')) && readFileSync(log, 'utf8'))
      .toContain('"tool":"start_process"');
  });

  test.skipIf(!POSTGRES_BIN)('PostgreSQL refuses writes and goes on reading, and recovers too', async () => {
    const tablespace = smallFolder();
    const postgres = await ownPostgres();
    if (process.getuid() === 0) chownSync(tablespace, 65534, 65534);
    await postgres.query(`create tablespace small location '${tablespace}'`);
    await postgres.query('create database on_small tablespace small');
    const env = { DATABASE_URL: new URL('/on_small', postgres.url).href };
    const { api } = await serve(folder, { store: { data: folderOf(), env } });
    const waiting = await api.start('p');
    const makeRoom = fill();

    const { acknowledged, error } = await startUntilRefused(api);
    expect(error).toMatchObject(FULL);
    expect(await probes(api)).toEqual([200, 503]);
    expect(openSteps(await api.reread(waiting))).toEqual(['a']);
    // A second later the server tries a write of its own, and that must fail too.
    const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 1000);
    expect(await probes(api).finally(() => clock.mockRestore())).toEqual([200, 503]);

    makeRoom();
    await untilReady(api);
    await finishAll(api, [waiting, ...acknowledged]);
  });
});

test.skipIf(!PRLIMIT)(
  'under a limit that the free space does not show, a failed write of the WAL is survived too',
  async () => {
    const store = await newStore({ embedded: true });
    const server = await spawnServer(folder, store);
    const { api, child } = server;
    const limit = (bytes) => execFileSync(PRLIMIT, ['--pid', String(child.pid), `--fsize=${bytes}:`]);
    const waiting = await api.start('p');
    limit(4096);
    const { acknowledged, error } = await startUntilRefused(api);
    expect(error).toMatchObject(FULL);
    expect((await tryStart(api)).error).toMatchObject(FULL);
    expect(await probes(api)).toEqual([200, 503]);

    limit('unlimited');
    await untilReady(api);
    const later = await api.start('p');
    await server.kill();
    await finishAll((await spawnServer(folder, store)).api, [waiting, ...acknowledged, later]);
  },
);
