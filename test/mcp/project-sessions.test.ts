import { describe, expect, test } from 'vitest';
import { MINUTE, SECOND } from '../support/clock.js';
import {
  accept,
  ask,
  endpointOf,
  join,
  NEW,
  OLD,
  PEOPLE,
  project,
  REVISIONS,
  restOf,
} from '../support/projects.js';
import { serve } from '../support/server.js';

const long = { id: 'long', steps: [{ id: 'nap', wait: 'PT1H' }] };
const FILES = {
  'people.yaml': PEOPLE,
  'projects/a.yaml': project('a', [long, { id: 'one', steps: [ask('q')] }]),
  'projects/b.yaml': project('b', []),
};
const { api, database } = await serve(FILES);
const sam = await api.account('sam', { projects: ['*'] });
const rest = restOf(api, 'a');

const saying = (id, said, ...more) =>
  project(id, [
    { id: 'say', output: { said } },
    { id: 'slow', steps: [ask('q')], output: { said } },
    ...more,
  ]);
async function released(id) {
  const routes = restOf(api, id);
  await routes.draft(saying(id, 'one'));
  await routes.release('1.0.0');
  return routes;
}
const said = async ({ call }) => (await call('say')).output.said;

/** A call of `long` that is known to be under way. */
async function underWay(caller, routes, options = {}) {
  let begun = () => {};
  const progressed = new Promise((resolve) => {
    begun = resolve;
  });
  const result = caller.call('long', {}, { onprogress: begun, ...options }).catch((error) => error);
  await progressed;
  return { result, run: await routes.newest() };
}

test('a session keeps its version and tools through a release, and a new session gets the new ones', async () => {
  const routes = await released('pinned');
  const before = await join(OLD, sam, endpointOf('pinned'));
  expect(before.transport.sessionId).toMatch(/^[\w-]{32}$/);
  await routes.draft(saying('pinned', 'two', { id: 'added' }));
  await routes.release('1.1.0');
  const after = await join(OLD, sam, endpointOf('pinned', 'latest'));
  expect([await said(before), await said(after)]).toEqual(['one', 'two']);
  expect([(await before.client.listTools()).tools.length, after.tools.length]).toEqual([2, 3]);
  await expect(before.call('added')).rejects.toMatchObject({ code: -32602 });
});

test('on 2026-07-28 each call resolves its target, keeps its version through its run, and an exact target pins', async () => {
  const routes = await released('modern');
  const answer = async () => {
    await routes.draft(saying('modern', 'two'));
    await routes.release('1.1.0');
    return accept({ q: 'x' });
  };
  const [latest, exact] = [
    await join(NEW, sam, endpointOf('modern'), { answer }),
    await join(NEW, sam, endpointOf('modern', '1.0.0')),
  ];
  expect([latest.transport.sessionId, (await latest.call('slow')).output.said]).toEqual([undefined, 'one']);
  expect([await said(latest), await said(exact)]).toEqual(['two', 'one']);
});

test('a changed draft ends its sessions and no others, and an unchanged one ends none', async () => {
  const routes = await released('drafted');
  const [draft, latest] = [
    await join(OLD, sam, endpointOf('drafted', 'draft')),
    await join(OLD, sam, endpointOf('drafted')),
  ];
  await routes.draft(saying('drafted', 'one'));
  expect(await said(draft)).toBe('one');
  await routes.draft(saying('drafted', 'two'));
  await expect(said(draft)).rejects.toMatchObject({
    code: 404,
    message: expect.stringMatching(/draft has changed.*Reconnect/),
  });
  expect([await said(latest), await said(await join(OLD, sam, endpointOf('drafted', 'draft')))]).toEqual([
    'one',
    'two',
  ]);
});

test.each(['POST', 'GET', 'DELETE'])(
  '%s must bring the id, with the same key, project and target',
  async (method) => {
    const { transport } = await join(OLD, sam, endpointOf('a'));
    const session = { 'Mcp-Session-Id': transport.sessionId };
    const status = async (caller, path, headers) => {
      const response = await caller.open(
        method,
        path,
        method === 'POST' ? { jsonrpc: '2.0', id: 1, method: 'ping' } : undefined,
        headers,
      );
      response.close();
      return response.status;
    };
    expect([
      await status(sam, endpointOf('a')),
      await status(await api.account('sam', { projects: ['*'] }), endpointOf('a'), session),
      await status(sam, endpointOf('b'), session),
      await status(sam, endpointOf('a', 'draft'), session),
      await status(sam, endpointOf('a', '1.0.0'), session),
      await status(sam, '/mcp', session),
      await status(sam, endpointOf('a'), { 'Mcp-Session-Id': 'unknown' }),
      await status(sam, endpointOf('a', 'latest'), session),
    ]).toEqual([400, 403, 403, 403, 403, 403, 404, method === 'DELETE' ? 204 : 200]);
  },
);

test('a session stores no key, and the audit log neither that nor the session id', async () => {
  const { transport, call } = await join(OLD, sam, endpointOf('a'));
  const { sessionId } = transport;
  expect(JSON.stringify(await database.query('select * from signoff.mcp_sessions'))).not.toContain(sam.key);
  await call('one');
  await transport.terminateSession();
  const events = await database.query(
    `select * from signoff.audit where type like 'mcp.%' order by id desc limit 4`,
  );
  expect(events.reverse().map(({ type, user_id, key_id }) => [type, user_id, key_id])).toEqual(
    ['session.opened', 'tool.called', 'tool.answered', 'session.closed'].map((type) => [
      `mcp.${type}`,
      'sam',
      sam.id,
    ]),
  );
  expect(JSON.stringify(events)).not.toMatch(new RegExp(`${sam.key}|${sessionId}`));
});

test('a session expires when idle, which cancels its active call and that run', async () => {
  const server = await serve({
    ...FILES,
    'server.yaml': { mcp: { sessionIdleSeconds: 600, handBackSeconds: 3600 } },
  });
  const caller = await join(OLD, await server.api.account('sam', { projects: ['a'] }), endpointOf('a'));
  const handedBack = await caller.call('one');
  const results = [];
  caller.call('long').then((result) => results.push(result));
  await expect.poll(restOf(server.api, 'a').count).toBe(2);
  await server.clock.advance(11 * MINUTE);
  await expect
    .poll(() => server.clock.advance(5 * SECOND).then(() => results))
    .toMatchObject([{ status: 'cancelled', error: { code: 'cancelled' } }]);
  await expect(caller.call('long')).rejects.toMatchObject({ code: 404 });
  await restOf(server.api, 'a').until(handedBack, 'waiting_for_input');
});

test('DELETE cancels active calls and their runs, but not a run that was handed back', async () => {
  const caller = await join(OLD, sam, endpointOf('a'));
  const handedBack = await caller.call('one');
  const { result, run } = await underWay(caller, rest);
  await caller.transport.terminateSession();
  expect(await result).toMatchObject({ runId: run.runId, status: 'cancelled', error: { code: 'cancelled' } });
  await rest.until(handedBack, 'waiting_for_input');
});

test("the client's own cancellation cancels that call's run, and no other", async () => {
  const [caller, controller] = [await join(OLD, sam, endpointOf('a')), new AbortController()];
  const kept = await underWay(caller, rest);
  const { run } = await underWay(caller, rest, { signal: controller.signal });
  controller.abort();
  await rest.until(run, 'cancelled');
  await rest.until(kept.run, 'running');
});

describe.each(REVISIONS)('on %s', (revision) => {
  test('shutdown answers an active call with cancelled and the runId, and the run and the session live on', async () => {
    const first = await serve(FILES);
    const key = await first.api.account('sam', { projects: ['a'] });
    let url = first.url;
    const moving = (target, init) => fetch(String(target).replace(first.url, url), init);
    const caller = await join(revision, key, endpointOf('a'), { fetch: moving });
    const { result, run } = await underWay(caller, restOf(key, 'a'));
    await first.close();
    expect(await result).toMatchObject({ runId: run.runId, status: 'running', error: { code: 'cancelled' } });

    const second = await serve(FILES, { store: first.store });
    url = second.url;
    await restOf(second.api, 'a').until(run, 'running');
    expect((await caller.call('one')).status).toBe('waiting_for_input');
  });

  test('a run outlives its dropped connection', async () => {
    const server = await serve(FILES);
    const key = await server.api.account('sam', { projects: ['a'] });
    const caller = await join(revision, key, endpointOf('a'));
    const { run } = await underWay(caller, restOf(key, 'a'));
    await caller.client.close();
    const events = async () => (await key.get(`/api/audit?runId=${run.runId}`)).data;
    await expect
      .poll(async () => (await server.clock.advance(20 * SECOND).then(events)).at(-1))
      .toMatchObject({ type: 'mcp.tool.answered', status: 'running' });
    await restOf(key, 'a').until(run, 'running');
  });
});
