import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { request } from 'node:http';
import { join as pathOf } from 'node:path';
import { text as textOf } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { Api } from '../support/api.js';
import { SECOND } from '../support/clock.js';
import { folderOf, writeFiles } from '../support/files.js';
import { bpmn } from '../support/model.js';
import {
  accept,
  advancingOn401,
  ask,
  endpointOf,
  join,
  NEW,
  OLD,
  PEOPLE,
  project,
  restOf,
  slowProvider,
} from '../support/projects.js';
import { serve } from '../support/server.js';

const provider = await slowProvider();
const { api, clock, database, url } = await serve({
  'server.yaml': provider.settings,
  'knowledge/a.md': 'Something to search',
  'processes/p.bpmn': bpmn('start > a > end'),
  'projects/a.yaml': project('a', [{ id: 'e', steps: [ask('why')] }]),
});
const anonymous = new Api(url);
/** Larger than the socket buffers, so that its download stalls while the reader is paused. */
const large = await restOf(api, 'a').upload(Buffer.alloc(24 * 1024 * 1024));
const STREAM = { Accept: 'application/json, text/event-stream' };
const deactivate = (userId) => api.send('PUT', `/api/users/${userId}`, { active: false });
const nextKeepAlive = () => clock.advance(15 * SECOND);

const LAPSES = {
  'is revoked': ({ id }) => api.send('DELETE', `/api/keys/${id}`),
  expires: ({ id }) => database.query('update signoff.keys set expires_at = now() where id = $1', [id]),
  'loses its user': ({ userId }) => deactivate(userId),
};

async function newCaller(more) {
  const userId = randomUUID();
  await api.send('PUT', `/api/users/${userId}`, {});
  const expiresAt = new Date(clock.now() + 86_400_000).toISOString();
  return Object.assign(await api.account(userId, { projects: ['a'], expiresAt, ...more }), { userId });
}

async function signedIn(caller) {
  const [cookie] = (await caller.send('POST', '/api/session')).headers['set-cookie'][0].split(';');
  return anonymous.with({ Cookie: cookie, 'X-Signoff-Console': '1' });
}

/** One stream of each kind. */
async function openStreams(caller) {
  const hello = { protocolVersion: OLD, capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  const session = (await caller.rpc('initialize', hello)).headers['mcp-session-id'];
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': NEW,
    'io.modelcontextprotocol/clientInfo': hello.clientInfo,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const method = 'subscriptions/listen';
  const subscribe = {
    jsonrpc: '2.0',
    id: 1,
    method,
    params: { _meta, notifications: { toolsListChanged: true } },
  };
  const streams = [
    await caller.open('GET', '/mcp/sse'),
    await caller.open('GET', '/mcp', undefined, { ...STREAM, 'Mcp-Session-Id': session }),
    await caller.open('POST', '/mcp', subscribe, {
      ...STREAM,
      'MCP-Protocol-Version': NEW,
      'Mcp-Method': method,
    }),
  ];
  expect(streams.map(({ headers }) => headers['content-type'])).toEqual(Array(3).fill('text/event-stream'));
  const open = new Set(streams);
  for (const stream of streams) stream.ended.then(() => open.delete(stream));
  return open;
}

/**
 * Sends all but the last byte of a body, and waits until the server has checked the credential. Returns a function that
 * sends the rest.
 */
async function sendSlowly({ headers }, path, body) {
  const sent = request(url + path, {
    method: 'POST',
    agent: false,
    headers: { ...headers, Expect: '100-continue' },
  });
  const answered = once(sent, 'response');
  await once(sent, 'continue');
  sent.write(body.slice(0, -1));
  // A request that is sent later passes the same check later, so once this returns the first has passed it.
  await new Api(url, headers).send('GET', '/api/me');
  return async () => {
    sent.end(body.slice(-1));
    const [response] = await answered;
    await textOf(response);
    return response.statusCode;
  };
}

const startBody = () => JSON.stringify({ processCode: 'p', appInstanceId: randomUUID() });
const linkOf = async (caller) => (await caller.send('POST', '/api/uploads')).body.url.slice(url.length);

describe.each(Object.entries(LAPSES))('when a key %s', (_, lapse) => {
  test('its sign-in and its upload links stop working', async () => {
    const caller = await newCaller();
    const [browser, link] = [await signedIn(caller), await linkOf(caller)];
    const statuses = async () => [
      (await browser.send('GET', '/api/me')).status,
      (await anonymous.send('GET', link)).status,
    ];
    expect(await statuses()).toEqual([200, 200]);
    await lapse(caller);
    expect(await statuses()).toEqual([401, 404]);
    expect((await anonymous.send('POST', `${link}&fileName=a.txt`, 'Text')).status).toBe(404);
  });

  test("its streams are closed, and nobody else's", async () => {
    const caller = await newCaller();
    const [theirs, others] = [await openStreams(caller), await openStreams(await newCaller())];
    await lapse(caller);
    await nextKeepAlive();
    await expect.poll(() => theirs.size).toBe(0);
    expect(others.size).toBe(3);
    for (const stream of others) stream.close();
  });

  test('a request whose body is still on its way does nothing', async () => {
    const caller = await newCaller();
    const call = { name: 'start_process', arguments: JSON.parse(startBody()) };
    const finishes = [
      await sendSlowly(caller, '/api/runs', startBody()),
      await sendSlowly(
        caller,
        '/mcp',
        JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: call }),
      ),
      await sendSlowly(caller, '/api/workflows/a/files?fileName=a.txt', 'Text'),
      await sendSlowly(caller, `${await linkOf(caller)}&fileName=a.txt`, 'Text'),
    ];
    await lapse(caller);
    expect(await Promise.all(finishes.map((finish) => finish()))).toEqual([401, 401, 401, 404]);
    const left =
      'select from signoff.runs where started_by = $1 union all select from signoff.files where uploaded_by = $1';
    expect(await database.query(left, [caller.userId])).toEqual([]);
  });

  test('a download is cut off', async () => {
    const caller = await newCaller({ permissions: ['admin'] });
    const { id, size } = large;
    const sent = request(`${url}/api/workflows/a/files/${id}`, {
      agent: false,
      headers: caller.headers,
    }).end();
    const [response] = await once(sent, 'response');
    expect([response.statusCode, response.headers['content-length']]).toEqual([200, String(size)]);
    await lapse(caller);
    await expect(textOf(response)).rejects.toThrow('aborted');
  });

  test('the answer to a form that is open is not taken, and the run goes on', async () => {
    const caller = await newCaller();
    const session = await join(OLD, caller, endpointOf('a'), {
      answer: async () => (await lapse(caller)) && accept({ why: 'Because' }),
      fetch: advancingOn401(clock),
    });
    const { runId, error } = await session.call('e');
    expect(error.code).toBe('unauthorized');
    expect((await restOf(api, 'a').get(`/runs/${runId}`)).status).toMatch(/^(waiting_for_input|incident)$/);
  });

  test('the rest of a batch is refused', async () => {
    const caller = await newCaller();
    await expect.poll(async () => (await api.get('/api/knowledge/status')).state).toBe('ready');
    const calls = [
      { name: 'search_knowledge_base', arguments: { query: `hold ${caller.id}` } },
      { name: 'start_process', arguments: JSON.parse(startBody()) },
    ];
    const batch = calls.map((params, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params }));
    const answered = caller.send('POST', '/mcp', batch);
    await expect.poll(provider.holding).toEqual([caller.id]);
    await lapse(caller);
    provider.release(caller.id);
    expect((await answered).body).toMatchObject([
      { result: {} },
      { id: 1, error: { data: { code: 'unauthorized' } } },
    ]);
  });
});

test('the streams that a platform holds for a user are closed when that user leaves', async () => {
  const [platform, { userId }] = [await newCaller({ permissions: ['users.act_as'] }), await newCaller()];
  const streams = await openStreams(platform.with({ 'X-Signoff-User': userId }));
  await deactivate(userId);
  await nextKeepAlive();
  await expect.poll(() => streams.size).toBe(0);
});

test('signing out stops a request that is still on its way', async () => {
  const browser = await signedIn(await newCaller());
  const [before, after] = [
    await sendSlowly(browser, '/api/runs', startBody()),
    await sendSlowly(browser, '/api/runs', startBody()),
  ];
  expect(await before()).toBe(201);
  await browser.send('DELETE', '/api/session');
  expect(await after()).toBe(401);
});

test('a link that was made in development mode stops working once there is an administrator key', async () => {
  const open = await serve({}, { env: { MCP_API_KEY: '' } });
  const link = (await open.api.send('POST', '/api/uploads')).body.url.slice(open.url.length);
  expect((await open.api.send('GET', link)).status).toBe(200);
  await open.close();
  expect((await (await serve({}, { store: open.store })).api.send('GET', link)).status).toBe(404);
});

test('a folder that has lost its people.yaml locks its users out, and their keys work again when it is back', async () => {
  const server = await serve(folderOf({ 'people.yaml': PEOPLE }));
  const sam = await server.api.account('sam');
  const statusWith = async (people) => {
    if (people) writeFiles(server.folder, { 'people.yaml': people });
    else rmSync(pathOf(server.folder, 'people.yaml'));
    await server.reload();
    return (await sam.send('GET', '/api/me')).status;
  };
  expect([await statusWith(undefined), await statusWith(PEOPLE)]).toEqual([401, 200]);
  expect(server.logs.join()).toContain('no people.yaml');
  expect([await statusWith({ users: [] }), await statusWith(PEOPLE)]).toEqual([401, 401]);
});
