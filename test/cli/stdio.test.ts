import { request } from 'node:http';
import { join } from 'node:path';
import { StdioClientTransport as CurrentTransport } from '@modelcontextprotocol/client/stdio';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf } from '../support/files.js';
import {
  accept,
  clientOf,
  INTERVIEW,
  NEW,
  OLD,
  PEOPLE,
  project,
  REVISIONS,
  restOf,
} from '../support/projects.js';
import { ADMIN_KEY, NO_MODEL, newStore, run, serve } from '../support/server.js';
import { never, standIn } from '../support/stand-ins.js';

const read = {
  id: 'read',
  parameters: { doc: { type: 'file' }, note: { type: 'string' } },
  steps: [{ id: 'read', call: 'readFile', with: { id: '= input.doc.id' } }],
  output: { name: '= read.name', text: '= read.text', note: '= input.note' },
};
const folder = folderOf({
  'people.yaml': PEOPLE,
  'projects/a.yaml': project('a', [INTERVIEW, read]),
});
const files = folderOf({ 'note.txt': 'On disk' });
const ANSWERS = [accept({ name: 'Sam' }), accept({ years: 30 }), accept({ approved: true })];
const server = await serve(folder);

async function overStdio(revision, args, env = {}) {
  const made = clientOf(revision, ANSWERS);
  const Transport = revision === NEW ? CurrentTransport : StdioClientTransport;
  const command = [
    packagePath('dist/bin/signoff.js'),
    'stdio',
    '--config',
    folder,
    '--files',
    files,
    ...args,
  ];
  await made.client.connect(
    new Transport({
      command: process.execPath,
      args: command,
      env: { ...NO_MODEL, ...env },
      cwd: folderOf(),
      stderr: 'ignore',
    }),
  );
  return made;
}
const remote = ['--url', `${server.url}/mcp`, '--key', ADMIN_KEY];

test.each(REVISIONS)(
  "on %s it serves a project's tools with their questions and validation, and uploads a path",
  async (revision) => {
    const { call } = await overStdio(revision, [...remote, '--project', 'a', '--user', 'sam']);
    expect((await call('interview')).output).toEqual({ name: 'Sam', years: 30, by: 'sam' });
    const path = join(files, 'note.txt');
    for (const doc of [path, { id: path }])
      expect((await call('read', { doc, note: path })).output).toEqual({
        name: 'note.txt',
        text: 'On disk',
        note: path,
      });
    for (const [args, cause] of [
      [{ doc: `${path}x` }, /doc names.*no such file/],
      [{ doc: 'note.txt' }, /doc must be/],
      [{ dog: 1 }, /dog is unknown/],
    ])
      await expect(call('read', args)).rejects.toMatchObject({
        code: -32602,
        message: expect.stringMatching(cause),
      });
  },
);

test("a form's answer is posted again until the server has it, since the host cannot be told", async () => {
  const faults = [
    (response) => response.destroy(),
    (response) => response.writeHead(502).end(),
    (response) => response.writeHead(429).end(),
  ];
  const proxy = await standIn(({ method, url, headers, body }, response) => {
    const fault = body.includes('"action"') && faults.shift();
    const pass = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    if (fault) fault(response);
    else
      request(
        server.url + url,
        { method, headers: { ...headers, host: new URL(server.url).host } },
        pass,
      ).end(body);
    return never();
  });
  const { call, forms } = await overStdio(OLD, ['--url', proxy.url, '--key', ADMIN_KEY, '--project', 'a']);
  expect([(await call('interview')).status, forms.length, faults]).toEqual(['success', 3, []]);
});

test('it lists what /mcp lists, and opens its session again when that has ended', async () => {
  const { client } = await overStdio(OLD, remote);
  await server.database.query('delete from signoff.mcp_sessions');
  expect((await client.listTools()).tools).toEqual((await server.api.rpc('tools/list')).body.result.tools);
});

test('by itself it runs the server, a second relays to it, and takes the folder over when the first has gone', async () => {
  const { data, env } = await newStore();
  const args = ['--data', data, '--project', 'a'];
  const [first, second] = [await overStdio(OLD, args, env), await overStdio(OLD, args, env)];
  expect((await second.call('interview')).status).toBe('success');
  await first.client.close();
  const note = 'One line of JSON,\u2028whatever it holds';
  expect(await second.call('read', { doc: join(files, 'note.txt'), note })).toMatchObject({
    status: 'success',
    output: { note },
  });
});

test('it relays to a server that holds the data folder, with no key of its own', async () => {
  const holder = await serve(folder, { store: await newStore({ embedded: true }) });
  const { runId } = await (await overStdio(OLD, ['--data', holder.store.data, '--project', 'a'])).call(
    'interview',
  );
  expect((await restOf(holder.api, 'a').newest()).runId).toBe(runId);
});

const answersOf = ({ output }) =>
  output
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('standard output holds only answers, also for a bad line or a bad key', async () => {
  const command = run(['stdio', '--url', server.url, '--key', 'wrong']);
  command.child.stdin.end('not json\n\n{"jsonrpc":"2.0","id":7,"method":"tools/list"}\n');
  expect(await command.exited).toBe(0);
  expect(answersOf(command)).toMatchObject([
    { id: null, error: { code: -32700 } },
    { id: 7, error: { data: { code: 'unauthorized' } } },
  ]);
});

test.each(['--url', '--key', '--user', '--project'])(
  'an empty %s is refused, and not left out',
  async (flag) => {
    const command = run(['stdio', '--data', folderOf(), flag, '']);
    expect([await command.exited, command.output]).toEqual([1, expect.stringContaining(`${flag} is empty`)]);
  },
);

test('a line that is not UTF-8 is refused, and the next one is still carried', async () => {
  const command = run(['stdio', '--url', server.url, '--key', ADMIN_KEY]);
  const ping = (id) => `{"jsonrpc":"2.0","id":"${id}","method":"ping"}\n`;
  command.child.stdin.end(Buffer.from(ping('é') + ping('e'), 'latin1'));
  await command.exited;
  expect(answersOf(command)).toMatchObject([
    { id: null, error: { code: -32700, message: expect.stringContaining('not UTF-8') } },
    { id: 'e', result: {} },
  ]);
});
