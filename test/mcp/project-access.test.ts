import { describe, expect, test } from 'vitest';
import { Api } from '../support/api.js';
import {
  accept,
  advancingOn401,
  ask,
  endpointOf,
  INTERVIEW,
  join,
  NEW,
  OLD,
  PEOPLE,
  project,
  REVISIONS,
  restOf,
} from '../support/projects.js';
import { ADMIN_KEY, serve } from '../support/server.js';

const hello = { id: 'hello', output: { said: 'hello' } };
const FILES = {
  'people.yaml': PEOPLE,
  'projects/a.yaml': project('a', [
    hello,
    INTERVIEW,
    { id: 'one', steps: [ask('q')], output: { q: '= q.q' } },
  ]),
  'projects/b.yaml': project('b', [hello]),
  'projects/chat.yaml': project('chat', [hello], { projectType: 'chat' }),
};
const { api, clock } = await serve(FILES);
const keyFor = (more) => api.account('sam', { projects: ['a'], ...more });
const sam = await keyFor();
const rest = restOf(api, 'a');

/** The HTTP statuses that a real client meets as it connects. */
async function statusFor(revision, caller, path = endpointOf('a')) {
  const statuses = [];
  const noting = async (...args) => {
    const response = await fetch(...args);
    statuses.push(response.status);
    return response;
  };
  await join(revision, caller, path, { fetch: noting }).catch(() => {});
  return statuses[0];
}

describe.each(REVISIONS)('on %s', (revision) => {
  test('only a Bearer account key or administrator key gets in', async () => {
    const cases = [
      { Authorization: `Bearer ${sam.key}` },
      { Authorization: `Bearer ${ADMIN_KEY}` },
      { 'X-Api-Key': sam.key },
      { 'X-Api-Key': ADMIN_KEY },
      { Cookie: `key=${sam.key}` },
      { Authorization: 'Bearer another-token' },
      { Authorization: `Basic ${sam.key}` },
      {},
    ];
    const statuses = await Promise.all(
      cases.map((headers) => statusFor(revision, new Api(api.url, headers))),
    );
    expect(statuses).toEqual([200, 200, 401, 401, 401, 401, 401, 401]);
  });

  test('an account key needs the project and runs.create', async () => {
    const keys = [
      { projects: [] },
      { projects: ['b'] },
      { permissions: ['tasks.act'] },
      { projects: ['*'] },
      { projects: ['A'] },
    ];
    const statuses = await Promise.all(keys.map(async (more) => statusFor(revision, await keyFor(more))));
    expect(statuses).toEqual([403, 403, 403, 200, 200]);
  });

  test('an unknown project or version is 404, and so is a project that is no workflow', async () => {
    const all = await keyFor({ projects: ['*'] });
    const paths = [
      endpointOf('nope'),
      endpointOf('a', '9.9.9'),
      endpointOf('a', 'lastest'),
      endpointOf('chat'),
    ];
    expect(await Promise.all(paths.map((path) => statusFor(revision, all, path)))).toEqual([
      404, 404, 404, 404,
    ]);
  });

  test('the key is checked again on every request', async () => {
    const key = await keyFor();
    const { call, client } = await join(revision, key, endpointOf('a'));
    expect((await call('hello')).output).toEqual({ said: 'hello' });
    await api.send('DELETE', `/api/keys/${key.id}`);
    await expect(call('hello')).rejects.toThrow();
    await expect(client.listTools({}, { cacheMode: 'bypass' })).rejects.toThrow();
  });

  test('a key that is revoked between two questions stops the call, and the run waits', async () => {
    const key = await keyFor();
    const answer = async ({ message }) => {
      if (message === 'name?') return accept({ name: 'Sam' });
      await api.send('DELETE', `/api/keys/${key.id}`);
      return accept({ years: 30 });
    };
    const { call, forms } = await join(revision, key, endpointOf('a'), {
      answer,
      fetch: advancingOn401(clock),
    });
    const stopped = await call('interview').then(
      ({ error }) => error.code,
      () => 'unauthorized',
    );
    const run = await rest.get(`/runs/${(await rest.newest()).runId}`);
    expect([stopped, forms.length, run.pendingInput.title]).toEqual(['unauthorized', 2, 'age?']);
  });

  test('a closed gate fails a call and starts no run, and never blocks listing', async () => {
    const { call, client } = await join(revision, sam, endpointOf('a'));
    const before = await rest.count();
    for (const [gates, code] of [
      [{ paused: true }, 'queue_paused'],
      [{ paused: false, maxRunning: 0, maxQueued: 0 }, 'queue_full'],
    ]) {
      await rest.gates(gates);
      expect(await call('hello')).toEqual({
        entrypointId: 'hello',
        entrypointTitle: 'hello',
        error: { code, message: expect.any(String) },
      });
      expect(await rest.send('POST', '/runs', { entrypointId: 'hello' })).toMatchObject({
        status: 503,
        body: { code },
      });
      expect((await client.listTools()).tools).toHaveLength(3);
    }
    await rest.gates({ maxRunning: null, maxQueued: null });
    expect(await rest.count()).toBe(before);
  });

  test('an answer that is given while a gate is closed is kept, and its run waits in the queue', async () => {
    const answer = async () => {
      await rest.gates({ paused: true });
      return accept({ q: 'kept' });
    };
    const result = await (await join(revision, sam, endpointOf('a'), { answer })).call('one');
    expect(result).toMatchObject({ status: 'queued', error: { code: 'queue_paused' } });
    await rest.gates({ paused: false });
    expect((await rest.until(result, 'success')).output).toEqual({ q: 'kept' });
  });
});

test('a closed gate blocks neither DELETE nor a cancellation', async () => {
  const { call, transport } = await join(OLD, sam, endpointOf('a'));
  const { runId } = await call('one');
  await rest.gates({ paused: true });
  expect((await restOf(sam, 'a').send('POST', `/runs/${runId}/cancel`)).body.status).toBe('cancelled');
  await transport.terminateSession();
  await rest.gates({ paused: false });
});

test('development mode opens no project endpoint', async () => {
  const open = await serve(FILES, { env: { MCP_API_KEY: '' } });
  const account = await new Api(open.url).account('sam', { projects: ['a'] });
  for (const revision of [OLD, NEW]) {
    const callers = [new Api(open.url), new Api(open.url, { Authorization: 'Bearer anything' }), account];
    expect(await Promise.all(callers.map((caller) => statusFor(revision, caller)))).toEqual([401, 401, 200]);
  }
  expect((await new Api(open.url).send('POST', endpointOf('a'), {})).headers['www-authenticate']).toBe(
    'Bearer',
  );
});
