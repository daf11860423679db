import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect, test } from 'vitest';
import { connectionUrl } from '../../src/db/postgres/connection-url.js';
import { connect } from '../support/clients.js';
import { folderOf, writeFiles } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { newStore, run, spawnServer } from '../support/server.js';

test('--watch picks up a new tool and tells clients, and a broken edit leaves the last good config serving', async () => {
  const folder = folderOf();
  const server = await spawnServer(folder, await newStore(), { args: ['--watch'] });
  const { client, call } = await connect('Streamable HTTP', server.api);
  let told = false;
  client.setNotificationHandler(ToolListChangedNotificationSchema, () => {
    told = true;
  });
  const tool = {
    name: 'ask',
    operation: 'startProcess',
    with: { processCode: 'p', userId: 'sam' },
    result: { state: '= result.status' },
  };
  writeFiles(folder, { 'processes/p.bpmn': bpmn('start > a > end'), 'tools/mine.yaml': { tools: [tool] } });
  await expect.poll(async () => told && (await client.listTools()).tools.at(-1).name).toBe('ask');

  writeFiles(folder, { 'tools/mine.yaml': { tools: [{ ...tool, operation: 'startProces' }] } });
  await expect.poll(() => server.output).toMatch(/mine.yaml:3:5: There is no operation "startProces"/);
  expect(await call('ask', { appInstanceId: 'x' })).toEqual({ state: 'waiting_for_input' });
  expect(await server.kill('SIGTERM')).toBe(0);
});

test('with no config folder it serves the example, reads .env, and prints a snippet without the key', async () => {
  const cwd = folderOf({
    '.env': '\uFEFFPORT=0\r\n  \r\n  # A comment\rMcpAuth__ApiKey="from-the-file"\r\n',
  });
  const server = await spawnServer(undefined, await newStore(), { cwd, env: { MCP_API_KEY: '' } });
  expect((await server.api.rpc('ping')).status).toBe(401);
  expect((await server.api.with({ 'X-Api-Key': 'from-the-file' }).must('list_processes')).data).toHaveLength(
    2,
  );
  expect(server.output).toContain('Bearer <YOUR_API_KEY>');
  expect(server.output).not.toContain('from-the-file');
});

test('a bad config stops check and serve with its place', async () => {
  const cwd = folderOf({ 'config/people.yaml': 'users:\n  - id: a\n    rols: [x]\n' });
  for (const name of ['check', 'serve']) {
    const command = run([name], { cwd });
    expect([await command.exited, command.output]).toEqual([
      1,
      'config/people.yaml:3:5: users.0.rols is unknown. Did you mean "roles"?\n',
    ]);
  }
});

test('after apply, a replica with an old folder and --no-apply reverts nothing', async () => {
  const store = await newStore();
  const applied = run(
    ['apply', '--config', folderOf({ 'processes/p.bpmn': bpmn('start > end') }), '--data', store.data],
    store,
  );
  expect(await applied.exited).toBe(0);
  const { api } = await spawnServer(folderOf(), store, { args: ['--no-apply'] });
  expect((await api.start('p')).status).toBe('success');
});

test('a .NET connection string is read as a URL', () => {
  expect(connectionUrl('Server=db;Port=5433;Database=wf;User Id=me;Password="a;b&c";')).toBe(
    'postgres:///wf?host=db&port=5433&user=me&password=a%3Bb%26c',
  );
  expect(() => connectionUrl('secret')).toThrow(/^The database setting is neither/);
});
