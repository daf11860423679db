import { rmSync } from 'node:fs';
import { join as joinPath } from 'node:path';
import { expect, test, vi } from 'vitest';
import { MINUTE } from '../support/clock.js';
import { approve, ask, endpointOf, join, OLD, PEOPLE, project, restOf, text } from '../support/projects.js';
import { serve } from '../support/server.js';

const secret = { id: 'secret', set: { value: 'SECRET' } };
const { api, clock, database, folder, reload } = await serve({
  'people.yaml': PEOPLE,
  'server.yaml': { mcp: { sessionIdleSeconds: 600 } },
  'processes/stuck.yaml': { code: 'stuck', steps: [secret, { id: 'nap', wait: '= secret.value' }] },
  'projects/a.yaml': project(
    'a',
    [
      { id: 'by_role', steps: [approve('ok', { by: { role: 'finance' }, allowSelf: true })] },
      { id: 'own', steps: [approve('ok')] },
      { id: 'stuck', steps: [{ id: 'child', process: 'stuck' }] },
      { id: 'managed', steps: [secret, approve('ok', { by: { manager: true }, details: '= secret.value' })] },
      { id: 'related', steps: [{ id: 'child', call: 'b.tell' }] },
      {
        id: 'keyed',
        key: '= input.k',
        parameters: { k: text, constructor: { type: 'string' } },
        steps: [ask('q')],
      },
      { id: 'odd', steps: [approve('ok', { title: '= "a\\u0000\\ud83d"' })] },
      { id: 'long', steps: [{ id: 'nap', wait: 'PT15M' }] },
    ],
    { runTools: true, related: { b: 'b' } },
  ),
  'projects/b.yaml': project('b', [{ id: 'tell', output: { value: 'SECRET' } }], { related: { a: 'a' } }),
  'projects/gone.yaml': project('gone', [{ id: 'own', steps: [approve('ok')] }]),
});
const [sam, fay] = [
  await api.account('sam', { projects: ['a'] }),
  await api.account('fay', { projects: ['a'] }),
];
const rest = restOf(sam, 'a');

test("the starting key's model neither approves through a role, nor hands its person's approval to another", async () => {
  const [byRole, own] = [await restOf(fay, 'a').begin('by_role'), await restOf(api, 'a').begin('own')];
  const [first, second] = [byRole, own].map(({ pendingInput }) => pendingInput.taskId);
  const results = [
    await fay.tool('run_process', { taskId: first, approvalStatus: 'agreed' }),
    await api.tool('delegate_task', { taskId: second, userId: 'admin', toUserId: 'eve' }),
    await api.tool('reassign_task', { taskId: second, users: ['eve'] }),
  ];
  expect(results.map(({ error }) => error.code)).toEqual(Array(3).fill('forbidden'));
});

test("no tool tells a model what a step has read, in a called process, a related project or another's task", async () => {
  const { call } = await join(OLD, sam, endpointOf('a'));
  const results = [await call('stuck'), await call('related'), await call('managed')];
  expect(results.map(({ error }) => error?.code)).toEqual([
    'workflow_failed',
    undefined,
    'interaction_required',
  ]);
  const children = (await sam.must('list_runs')).data.filter((run) => run.parentProcessInstanceId);
  const seen = await Promise.all(
    children.map(({ processInstanceId }) => sam.tool('get_process_instance', { processInstanceId })),
  );
  expect(seen).toHaveLength(2);
  expect(
    JSON.stringify([results, children, seen, await call('get_run', { runId: results[2].runId })]),
  ).not.toContain('SECRET');
});

test("a call that joins a run is told so, and never joins a draft's", async () => {
  const { call } = await join(OLD, sam, endpointOf('a'));
  const draft = await rest.begin('keyed', { k: 'x' }, { target: 'draft' });
  const [first, second] = [await call('keyed', { k: 'x' }), await call('keyed', { k: 'x' })];
  expect([draft.status, first.alreadyRunning, second.alreadyRunning]).toEqual([
    'waiting_for_input',
    undefined,
    true,
  ]);
});

test('text that an expression makes can always be stored', async () => {
  expect((await rest.begin('odd')).pendingInput.title).toBe('a\uFFFD\uFFFD');
});

test('a session does not expire under a call that is being sent progress', async () => {
  const { call } = await join(OLD, sam, endpointOf('a'));
  const onprogress = vi.fn();
  const result = call('long', {}, { onprogress });
  await expect.poll(() => onprogress).toHaveBeenCalled();
  await clock.advance(8 * MINUTE);
  const extended = `select from signoff.mcp_sessions where expires_at > signoff.now() + interval '8 minutes'`;
  await expect.poll(() => database.query(extended)).toHaveLength(1);
  await clock.advance(7 * MINUTE);
  expect((await result).status).toBe('success');
});

test('an upload link ends with its key', async () => {
  const key = await api.account('sam');
  const { url } = await key.must('create_upload');
  await api.send('DELETE', `/api/keys/${key.id}`);
  expect((await fetch(`${url}&fileName=a`, { method: 'POST', body: 'x' })).status).toBe(404);
});

test('the gates of a removed project can still be opened, and a new draft under its id puts nothing online', async () => {
  const gone = restOf(api, 'gone');
  const run = await gone.begin('own');
  await gone.gates({ paused: true });
  rmSync(joinPath(folder, 'projects/gone.yaml'));
  await reload();
  expect((await gone.answer(run, { approved: true })).status).toBe('queued');
  await gone.gates({ paused: false });
  await gone.until(run, 'success');
  await gone.draft(project('gone', []));
  expect((await gone.begin('own')).code).toBe('not_found');
});
