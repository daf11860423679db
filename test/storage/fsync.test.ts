import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { newStore, run, serve, spawnServer } from '../support/server.js';

const { STRACE } = process.env;
const FILES = { 'processes/p.bpmn': bpmn('start > a > end') };
const SYNCS = 'fsync,fdatasync';

/** `lines()` gives the system calls that succeeded, in the order in which they returned, with each file's path. */
function tracing(calls) {
  const log = join(folderOf(), 'trace');
  // With -D the traced program is the child, so a signal reaches it and not strace.
  const options = ['-D', '-f', '-y', '-z', '--seccomp-bpf', '-s', '65536', '-e', `trace=${calls}`];
  return { under: [STRACE, ...options, '-o', log], lines: () => readFileSync(log, 'latin1').split('\n') };
}

const syncedIn = (lines) =>
  lines.flatMap((line) => line.match(/^\d+ +f(?:data)?sync\(\d+<(.*)>\)/)?.[1] ?? []);

test('the embedded database runs with fsync on, by a method that reaches the disk', async () => {
  const { database } = await serve({}, { store: await newStore({ embedded: true }) });
  expect(
    await database.query(
      `select current_setting('fsync') as fsync, current_setting('synchronous_commit') as commit,
         current_setting('wal_sync_method') as method`,
    ),
  ).toEqual([{ fsync: 'on', commit: 'on', method: 'fsync' }]);
});

describe.skipIf(!STRACE)('under strace', () => {
  test('each start and each approval is written to the WAL, and that is synced, before it is answered', async () => {
    const { under, lines } = tracing(`${SYNCS},pwrite64,write,writev`);
    const server = await spawnServer(folderOf(FILES), await newStore({ embedded: true }), { under });
    const marks = [];
    // The mark goes into the audit event of the write, and comes back in a header of its answer.
    const marked = () => {
      marks.push(`mark-${marks.length}-end`);
      return server.api.with({ 'X-Request-Id': marks.at(-1) });
    };
    const approve = async () => {
      const started = await marked().start('p');
      expect((await marked().agree(started)).status).toBe('success');
    };
    for (let count = 0; count < 5; count++) await approve();
    await Promise.all(Array.from({ length: 5 }, approve));
    await server.kill('SIGTERM');

    const calls = lines();
    expect(marks).toHaveLength(20);
    for (const mark of marks) {
      const answered = calls.findIndex((call) => call.includes('"HTTP/1.1 200') && call.includes(mark));
      const written = calls.findIndex(
        (call) => /pwrite64\(\d+<\S+\/pg_wal\/0/.test(call) && call.includes(mark),
      );
      expect(written, mark).toBeGreaterThan(0);
      expect(answered, mark).toBeGreaterThan(written);
      expect(syncedIn(calls.slice(written, answered)), mark).toContain(calls[written].match(/<(\S+)>/)[1]);
    }
  });

  test('a new cluster is synced whole before it is moved into place, and so is each folder that names it', async () => {
    const { under, lines } = tracing(`${SYNCS},/^rename,openat,write,writev`);
    const parent = realpathSync(folderOf());
    const data = join(parent, 'new', 'data');
    const server = await spawnServer(folderOf(FILES), { data, env: {} }, { under });
    await server.kill('SIGTERM');

    const calls = lines();
    const moved = calls.findIndex((call) => /^\d+ +rename.*postgres\.new", /.test(call));
    const listening = calls.findIndex((call) => call.includes('is listening on'));
    const before = new Set(syncedIn(calls.slice(0, moved)));
    const tables = calls
      .slice(0, moved)
      .flatMap((call) => call.match(/openat.*O_CREAT.* = \d+<(.*\/(?:base|global)\/[\d/]+)>$/)?.[1] ?? []);
    expect(tables.length).toBeGreaterThan(100);
    const draft = ['', 'base', 'pg_wal', 'global/pg_control'].map((name) => join(data, 'postgres.new', name));
    expect([parent, join(parent, 'new'), ...draft, ...tables].filter((path) => !before.has(path))).toEqual(
      [],
    );
    expect(syncedIn(calls.slice(moved, listening))[0]).toBe(data);
    // The last checkpoint shows that PostgreSQL's own syncs of files and of directories get through.
    expect(syncedIn(calls.slice(listening))).toEqual(
      expect.arrayContaining(['global/pg_control', 'pg_xact'].map((name) => join(data, 'postgres', name))),
    );
  });

  test('a backup is synced before it gets its name, and its folder after', async () => {
    const { under, lines } = tracing(`${SYNCS},/^rename`);
    const folder = realpathSync(folderOf());
    const { data } = await newStore({ embedded: true });
    expect(await run(['backup', join(folder, 'all.backup'), '--data', data], { under }).exited).toBe(0);
    const calls = lines().filter((call) => call.includes(folder));
    expect(calls.map((call) => syncedIn([call])[0] ?? call)).toEqual([
      expect.stringMatching(/all\.backup\.\d+\.part$/),
      expect.stringMatching(/rename.*\.part", .*all\.backup"/),
      folder,
    ]);
  });
});
