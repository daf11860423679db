import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { StdioClientTransport as CurrentTransport } from '@modelcontextprotocol/client/stdio';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf } from '../support/files.js';
import { accept, ask, clientOf, NEW, OLD, project, REVISIONS } from '../support/projects.js';
import { ADMIN_KEY, run, serve } from '../support/server.js';

const entrypoint = (id, ...before) => ({
  id,
  parameters: { doc: { type: 'file' }, other: { type: 'file' } },
  steps: [...before, { id: 'read', call: 'readFile', with: { id: '= input.doc.id' } }],
  output: { text: '= read.text' },
});
const server = await serve({
  'projects/a.yaml': project('a', [entrypoint('read'), entrypoint('ask_first', ask('why'))]),
});
const home = folderOf({
  'work/note.txt': 'A note',
  'work/deep/er.txt': 'Deeper',
  'work/.env': 'PRIVATE',
  'work/.git/config': 'PRIVATE',
  'work/data/lock.1': 'PRIVATE',
  'work-too/note.txt': 'PRIVATE',
  'my 文件/note.txt': 'In a root',
  '.cache/out/note.txt': 'Below a hidden folder',
  'private.txt': 'PRIVATE',
});
const at = (path) => `${home}/${path}`;
for (const [link, target] of Object.entries({
  'work/out.txt': 'private.txt',
  'work/up': '',
  'work/env.txt': 'work/.env',
  'work/.alias': 'work/note.txt',
  'work/same.txt': 'work/note.txt',
  'work/loop': 'work/loop',
  shortcut: 'work',
}))
  symlinkSync(at(target), at(link));

const OUTSIDE = /outside the folders.*--files/;
const HIDDEN = /hidden/;
const countFiles = async () => (await server.database.query('select from signoff.files')).length;

/** `roots`, if given, answers the relay's request for them. */
async function overStdio(revision, args, roots) {
  const made = clientOf(revision, () => accept({ why: 'Because' }));
  if (roots) {
    made.client.registerCapabilities({ roots: {} });
    made.client.setRequestHandler(revision === NEW ? 'roots/list' : ListRootsRequestSchema, () => ({
      roots: roots().map((folder) => ({ uri: pathToFileURL(at(folder)).href })),
    }));
  }
  const remote = ['--url', server.url, '--key', ADMIN_KEY, '--project', 'a', '--data', at('work/data')];
  const Transport = revision === NEW ? CurrentTransport : StdioClientTransport;
  const command = [packagePath('dist/bin/signoff.js'), 'stdio', ...remote, ...args];
  await made.client.connect(new Transport({ command: process.execPath, args: command, cwd: home }));
  return {
    read: async (path, tool = 'read') => (await made.call(tool, { doc: at(path) })).output.text,
    async refuses(path, cause, more) {
      const before = await countFiles();
      await expect(made.call('read', { doc: at(path), ...more }), path).rejects.toMatchObject({
        code: -32602,
        message: expect.stringMatching(cause),
      });
      expect(await countFiles()).toBe(before);
    },
  };
}

describe.each(REVISIONS)('on %s', (revision) => {
  test('with no --files and no roots, no path is read, not even in the working directory', async () => {
    await (await overStdio(revision, [])).refuses('private.txt', OUTSIDE);
  });

  test.each([
    ['--files', ['--files', 'shortcut', '--files', at('.cache/out')], undefined],
    ['a root', [], () => ['shortcut', '.cache/out']],
  ])('%s opens the visible files of a folder, and no link leads out of it', async (_, args, roots) => {
    const { read, refuses } = await overStdio(revision, args, roots);
    for (const path of ['work/note.txt', 'shortcut/note.txt', 'work/same.txt', 'work/deep/../note.txt'])
      expect(await read(path)).toBe('A note');
    expect([await read('work/deep/er.txt'), await read('.cache/out/note.txt')]).toEqual([
      'Deeper',
      'Below a hidden folder',
    ]);
    for (const path of [
      'private.txt',
      'work/../private.txt',
      'work/out.txt',
      'work/up/private.txt',
      'work-too/note.txt',
    ])
      await refuses(path, OUTSIDE);
    for (const path of ['absent.txt', 'work/up/absent.txt']) await refuses(path, OUTSIDE);
    for (const path of ['work/.env', 'work/.git/config', 'work/env.txt', 'work/.alias'])
      await refuses(path, HIDDEN);
    for (const path of ['work/absent.txt', 'work/deep', 'work/loop', 'work/absent/../out.txt'])
      await refuses(path, /no such file/);
    await refuses('work/data/lock.1', /data folder/);
    await refuses('work/note.txt', HIDDEN, { other: { id: at('work/.env') } });
  });

  test('roots add to --files, leave a call its questions, and count only while the client offers them', async () => {
    let roots = ['my 文件'];
    const { read, refuses } = await overStdio(revision, ['--files', 'work'], () => roots);
    expect([await read('work/note.txt'), await read('my 文件/note.txt', 'ask_first')]).toEqual([
      'A note',
      'In a root',
    ]);
    roots = [];
    await refuses('my 文件/note.txt', OUTSIDE);
  });
});

test('a client that fails to list its roots has none', async () => {
  const { refuses } = await overStdio(OLD, [], () => {
    throw new Error('No workspace is open.');
  });
  await refuses('work/note.txt', OUTSIDE);
});

test('--files must name a folder', async () => {
  const command = run(['stdio', '--url', server.url, '--files', join(home, 'private.txt')]);
  expect([await command.exited, command.output]).toEqual([1, expect.stringContaining('is not a folder')]);
});
