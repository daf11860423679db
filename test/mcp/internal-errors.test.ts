import { expect, test } from 'vitest';
import { join, NEW, project } from '../support/projects.js';
import { serve } from '../support/server.js';

const { api, database, logs } = await serve({
  'projects/a.yaml': project('a', [{ id: 'e', output: { done: true } }]),
  'tools/t.yaml': { tools: [{ name: 'e', entrypoint: { project: 'a', id: 'e' } }] },
});

test('the cause of an internal error in tools/list is logged, and not sent to the client', async () => {
  const { client } = await join(NEW, api, '/mcp');
  await database.query('alter table signoff.projects rename to lost');
  const errors = [(await api.rpc('tools/list')).body.error, await client.listTools().catch((error) => error)];
  const hidden = { code: -32603, message: expect.stringContaining('The server failed, and has logged why.') };
  expect(errors).toMatchObject([hidden, hidden]);
  expect(logs.filter((line) => /signoff\.projects.*could not be listed/.test(line))).toHaveLength(2);
});
