import { once } from 'node:events';
import { expect, test } from 'vitest';
import { HOUR, MINUTE } from '../support/clock.js';
import { folderOf } from '../support/files.js';
import { DOCUMENTS, hub, indexed, provider, statusOf, tinyModel } from '../support/knowledge.js';
import { serve } from '../support/server.js';
import { never, standIn } from '../support/stand-ins.js';

// Token endpoints, embeddings providers and the model hub get the same limits and redirect rules as connections.

const redirect = (Location, status = 307) => ({ status, headers: { Location } });
const TOKEN = { body: { access_token: 'the-token', expires_in: 3600 } };

async function withOAuth(answer) {
  const [erp, issuer] = [await standIn(), await standIn(answer)];
  const oauth2 = { tokenUrl: issuer.url, clientId: 'me', clientSecret: 'the-secret' };
  const { api, clock } = await serve({
    'server.yaml': { limits: { responseBytes: 1000 } },
    'erp.yaml': { openapi: '3.0.3', paths: { '/': { get: { operationId: 'get' } } } },
    'connections.yaml': { connections: { erp: { openapi: 'erp.yaml', url: erp.url, oauth2 } } },
    'tools/t.yaml': { tools: [{ name: 'get', operation: 'erp.get' }] },
  });
  return { api, clock, issuer };
}

test('a token is renewed shortly before it expires, and not sooner', async () => {
  const { api, clock, issuer } = await withOAuth(() => TOKEN);
  await api.must('get');
  await clock.advance(HOUR - 15 * MINUTE);
  await api.must('get');
  expect(issuer.seen).toMatchObject([{ headers: { 'content-type': expect.stringContaining('urlencoded') } }]);
  await clock.advance(10 * MINUTE);
  await api.must('get');
  expect(issuer.seen).toHaveLength(2);
});

test('a token endpoint may redirect only within its host, and an endless answer of it is hung up on', async () => {
  const other = await standIn(() => TOKEN);
  const { api, issuer } = await withOAuth(() => redirect(other.url));
  expect([(await api.tool('get')).error.message, other.seen]).toEqual([
    'The connection erp has a tokenUrl that redirected to another host, which is not followed.',
    [],
  ]);

  const closings = [];
  issuer.answer = (_, response) => {
    closings.push(once(response, 'close'));
    response.writeHead(200).write('x'.repeat(1001));
    return never();
  };
  expect((await api.tool('get')).error.message).toContain('got no token');
  expect(await Promise.all(closings)).toHaveLength(1);

  issuer.answer = ({ url }) => (url === '/moved' ? TOKEN : redirect('/moved'));
  expect(await api.tool('get')).toEqual({});
});

test.each([
  ['redirects to another host', (other) => redirect(other.url), 'redirected to another host'],
  ['answers with too much', () => ({ body: 'x'.repeat(3 * 1024 * 1024) }), 'an answer that is too large'],
])('an embeddings provider that %s is named as the cause of the delay', async (_, answer, cause) => {
  const other = await standIn();
  const { url } = await standIn(() => answer(other));
  const settings = (await provider()).settings({ url });
  const { api } = await serve({ ...DOCUMENTS, 'server.yaml': settings }, { env: { KEY: 'sk-secret' } });
  await expect.poll(async () => (await statusOf(api)).note).toContain(cause);
  expect(other.seen).toEqual([]);
});

const viaHub = (url) =>
  serve(DOCUMENTS, { env: { HF_HUB_OFFLINE: '0', MODEL_CACHE: folderOf(), HF_ENDPOINT: url } });

test('the model hub may redirect to another host, as it does to its CDN', async () => {
  const cdn = await hub(tinyModel());
  const { api } = await viaHub((await standIn(({ url }) => redirect(cdn.url + url, 302))).url);
  await indexed(api);
  expect(cdn.fetched).toContain('model.safetensors');
});

test.each([
  [
    'sends more than it listed',
    (response) => response.write('x'.repeat(100)),
    'its config.json came damaged',
  ],
  [
    'hangs up in a file',
    (response) => response.write('x', () => response.destroy()),
    'the hub cannot be reached',
  ],
])('a model hub that %s is named as the cause of the delay', async (_, send, cause) => {
  const listing = ['config.json', 'tokenizer.json'].map((path) => ({ type: 'file', path, size: 10 }));
  const { url } = await standIn(({ url }, response) => {
    if (url.startsWith('/api/')) return { body: listing };
    send(response);
    return never();
  });
  const { api } = await viaHub(url);
  await expect.poll(async () => (await statusOf(api)).note).toContain(cause);
});
