import { describe, expect, test } from 'vitest';
import { Api } from '../support/api.js';
import { bpmn } from '../support/model.js';
import { ADMIN_KEY, serve } from '../support/server.js';

const statuses = async (api, count, headers) => {
  const seen = [];
  for (let index = 0; index < count; index++)
    seen.push((await api.send('GET', '/api/processes', undefined, headers)).status);
  return seen;
};

describe('with a key', async () => {
  const limits = { bodyBytes: 5000, bpmnBytes: 5000, variablesBytes: 2000 };
  const { api, url, logs } = await serve({
    'server.yaml': { allowedOrigins: ['https://app.example'], limits },
    'processes/p.bpmn': bpmn('start > a > end'),
  });
  const start = (more) =>
    api.send('POST', '/api/runs', { processCode: 'p', userId: 'sam', appInstanceId: 'x', ...more });

  test('either header carries it, health needs none, and no log holds it', async () => {
    const anonymous = new Api(url);
    for (const headers of [{ 'X-Api-Key': ADMIN_KEY }, { Authorization: `bearer ${ADMIN_KEY}` }]) {
      expect((await anonymous.with(headers).rpc('ping')).status).toBe(200);
    }
    expect([
      ...(await statuses(anonymous, 1)),
      ...(await statuses(anonymous, 1, { 'X-Api-Key': 'wrong' })),
    ]).toEqual([401, 401]);
    for (const path of ['/health', '/ready', '/docs', '/openapi.json'])
      expect((await anonymous.send('GET', path)).status).toBe(200);
    expect(logs.map((line) => JSON.parse(line))).toContainEqual(
      expect.objectContaining({ path: '/api/processes', status: 401 }),
    );
    expect(logs.join()).not.toContain(ADMIN_KEY);
  });

  test('a foreign Origin is 403, and a listed one may call from a browser', async () => {
    for (const Origin of ['https://evil.example', 'null', 'https://app.example.evil.example']) {
      expect((await api.rpc('ping', {}, { Origin })).status).toBe(403);
    }
    expect((await api.rpc('ping', {}, { Origin: 'http://evil.example', Host: 'evil.example' })).status).toBe(
      403,
    );
    expect((await api.rpc('ping', {}, { Origin: url })).status).toBe(200);
    const { status, headers } = await new Api(url).send('OPTIONS', '/mcp', undefined, {
      Origin: 'https://app.example',
    });
    expect([status, headers['access-control-allow-origin']]).toEqual([204, 'https://app.example']);
  });

  test('an error is problem+json with a code', async () => {
    const { headers, body } = await api.send('GET', '/api/runs/77');
    expect([headers['content-type'], body.status, body.code]).toEqual([
      'application/problem+json',
      404,
      'not_found',
    ]);
    expect((await api.send('PATCH', '/api/runs')).body.code).toBe('method_not_allowed');
    expect((await api.get('/api/runs/abc')).detail).toMatch(/processInstanceId must be an integer/);
    expect((await api.send('POST', '/api/runs', '{"a":')).status).toBe(400);
    expect((await api.send('POST', '/api/runs', '[]')).status).toBe(400);
  });

  test('a wrong address is told where MCP is, and through a proxy where its prefix goes', async () => {
    expect((await api.send('POST', '/', {})).body.detail).toMatch(/MCP is at \/mcp\.$/);
    const proxied = await api.send('POST', '/signoff/mcp', {}, { 'X-Forwarded-For': '192.0.2.1' });
    expect(proxied.body.detail).toMatch(/prefix must be in PUBLIC_URL/);
  });

  test('input past a limit is refused by the name of the limit', async () => {
    const deep = JSON.parse(`${'{"a":'.repeat(70)}1${'}'.repeat(70)}`);
    expect((await start({ variables: { text: 'x'.repeat(6000) } })).body).toMatchObject({
      status: 413,
      limit: 'bodyBytes',
    });
    expect((await start({ variables: { text: 'x'.repeat(3000) } })).body).toMatchObject({
      status: 413,
      limit: 'variablesBytes',
    });
    expect((await start({ variables: deep })).body).toMatchObject({ status: 400, limit: 'nesting' });
    expect((await api.deploy(' '.repeat(6000))).body).toMatchObject({ status: 413, limit: 'bpmnBytes' });
    expect((await api.get('/api/runs')).data).toEqual([]);
  });

  test('text stays text, and what cannot be stored is refused', async () => {
    const odd = `'; drop table runs; -- {{ 1 }} \${x} = 1 "\\ 假/%`;
    expect(
      (await start({ appInstanceId: odd, userId: odd, variables: { [odd]: odd, constructor: 1 } })).body,
    ).toMatchObject({
      startedBy: odd,
      variables: { [odd]: odd, constructor: 1 },
    });
    expect((await api.get(`/api/apps/${encodeURIComponent(odd)}/runs`)).data).toHaveLength(1);
    for (const variables of ['{"a":"\\u0000"}', '{"a":"\\ud800"}', '{"__proto__":{}}', '{"a":1e999}']) {
      expect([variables, (await start({ variables })).status]).toEqual([variables, 400]);
    }
  });

  test('a list is read page by page, with nothing twice', async () => {
    for (const index of [1, 2, 3, 4, 5]) await start({ appInstanceId: `page${index}`, userId: 'pager' });
    const seen = [];
    for (let cursor = ''; cursor !== undefined; ) {
      const page = await api.get(`/api/runs?startedBy=pager&limit=2&cursor=${cursor}`);
      seen.push(page.data.map((run) => run.appInstanceId).join());
      cursor = page.nextCursor;
    }
    expect(seen).toEqual(['page5,page4', 'page3,page2', 'page1']);
  });
});

test('development mode needs no key, and serves only this machine', async () => {
  const env = { MCP_API_KEY: '' };
  const api = new Api((await serve({}, { env })).url);
  expect(await statuses(api, 1)).toEqual([200]);
  for (const headers of [
    { Host: 'evil.example' },
    { 'X-Forwarded-For': '10.0.0.1' },
    { Forwarded: 'for=x' },
    { Origin: 'https://evil.example' },
  ]) {
    expect(await statuses(api, 1, headers)).toEqual([403]);
  }
  await expect(serve({}, { env: { ...env, HOST: '0.0.0.0' } })).rejects.toThrow(/only on loopback/);
});

describe('the rate limit', () => {
  const env = { RATELIMIT_PERMITLIMIT: '2', RATELIMIT_WINDOWMINUTES: '60' };

  test('counts by address, ignores forwarded headers, and exempts health', async () => {
    const { api } = await serve({}, { env });
    expect(await statuses(api, 3)).toEqual([200, 200, 429]);
    const { status, headers } = await api.rpc('ping', {}, { 'X-Forwarded-For': '10.0.0.9' });
    expect([status, Number(headers['retry-after']) >= 1]).toEqual([429, true]);
    expect((await api.send('GET', '/ready')).status).toBe(200);
  });

  test('behind a proxy takes the address that the proxy saw', async () => {
    const { api } = await serve({}, { env: { ...env, TRUST_PROXY: '1' } });
    expect(await statuses(api, 2, { 'X-Forwarded-For': '10.0.0.1' })).toEqual([200, 200]);
    expect(await statuses(api, 1, { 'X-Forwarded-For': '10.9.9.9, 10.0.0.1' })).toEqual([429]);
    expect(await statuses(api, 1, { 'X-Forwarded-For': '10.0.0.2' })).toEqual([200]);
  });

  test('by key counts each acting user apart, and bad keys by address', async () => {
    const { api } = await serve({ 'server.yaml': { rateLimit: { by: 'key' } } }, { env });
    expect(await statuses(api, 3, { 'X-Api-Key': 'wrong' })).toEqual([401, 401, 429]);
    for (const user of ['ann', 'ben'])
      expect(await statuses(api, 3, { 'X-Signoff-User': user })).toEqual([200, 200, 429]);
  });
});
