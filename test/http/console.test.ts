import { expect, test } from 'vitest';
import { Api } from '../support/api.js';
import { HOUR } from '../support/clock.js';
import { and, bpmn, definitions, raw, sub, xor } from '../support/model.js';
import { approve, PEOPLE, project, restOf } from '../support/projects.js';
import { ADMIN_KEY, serve } from '../support/server.js';

const branch = (id, more) => [{ ...approve(id, { by: { manager: true } }), ...more }];
const FILES = {
  'people.yaml': PEOPLE,
  'projects/a.yaml': project('a', [
    { id: 'e', steps: [{ id: 'both', parallel: { l: branch('left'), r: branch('right', { if: false }) } }] },
  ]),
};
const server = await serve(FILES, { env: { PUBLIC_URL: 'https://example.com/tools/signoff' } });
const { api } = server;
const anonymous = new Api(server.url);

async function signedIn(key) {
  const { headers } = await anonymous.send('POST', '/api/session', undefined, {
    Authorization: `Bearer ${key}`,
  });
  const [cookie] = headers['set-cookie'];
  return Object.assign(anonymous.with({ Cookie: cookie.split(';')[0] }), { cookie });
}
const statusOf = async (caller) => (await caller.send('GET', '/api/me')).status;

test('the cookie stands for the key on REST alone, and a write with it must come from the console', async () => {
  const browser = await signedIn(ADMIN_KEY);
  expect(browser.cookie).toMatch(
    /^signoff_session=[\w-]{43}; Path=\/tools\/signoff; Max-Age=43200; HttpOnly; SameSite=Strict; Secure$/,
  );
  expect(await browser.get('/api/me')).toMatchObject({ userId: 'admin', development: false });
  const own = { 'X-Signoff-Console': '1' };
  const write = async (headers) => (await browser.send('POST', '/api/uploads', undefined, headers)).status;
  expect([
    await write(own),
    await write({}),
    await write({ ...own, Origin: 'https://evil.example' }),
  ]).toEqual([201, 403, 403]);
  for (const [method, path] of [
    ['POST', '/mcp'],
    ['GET', '/mcp/sse'],
    ['POST', '/MCP/message'],
    ['POST', '/api/workflows/a/mcp'],
    ['POST', '/tools/signoff/mcp'],
    ['POST', '/api/session'],
  ])
    expect([path, (await browser.send(method, path, undefined, own)).status]).toEqual([path, 401]);
});

test('a sign-in ends with signing out, with its key, with its time, and with a new administrator key', async () => {
  const sam = await api.account('sam');
  const [left, revoked, admin] = [
    await signedIn(ADMIN_KEY),
    await signedIn(sam.key),
    await signedIn(ADMIN_KEY),
  ];
  expect((await revoked.get('/api/me')).userId).toBe('sam');
  await left.send('DELETE', '/api/session', undefined, { 'X-Signoff-Console': '1' });
  await api.send('DELETE', `/api/keys/${sam.id}`);
  expect([await statusOf(left), await statusOf(revoked), await statusOf(admin)]).toEqual([401, 401, 200]);
  await server.clock.advance(12 * HOUR);
  expect(await statusOf(admin)).toBe(401);

  const first = await serve();
  const { headers } = await new Api(first.url).send('POST', '/api/session', undefined, {
    Authorization: `Bearer ${ADMIN_KEY}`,
  });
  await first.close();
  const second = await serve({}, { store: first.store, env: { MCP_API_KEY: 'another-administrator-key' } });
  expect(await statusOf(new Api(second.url, { Cookie: headers['set-cookie'][0].split(';')[0] }))).toBe(401);
});

test('pages are served under a strict policy, with or without the prefix, and nothing else is a page', async () => {
  for (const path of ['/', '/docs', '/tools/signoff/', '/tools/signoff/docs']) {
    const { status, headers } = await anonymous.send('GET', path);
    expect([path, status, headers['content-type']]).toEqual([path, 200, 'text/html; charset=utf-8']);
    expect(headers['content-security-policy']).toMatch(
      /^default-src 'none'; script-src 'self'; style-src 'self';/,
    );
  }
  expect((await anonymous.send('GET', '/tools/signoff')).headers.location).toBe('/tools/signoff/');
  const [script] = (await anonymous.send('GET', '/')).text.match(/\/assets\/[^"]+\.js/);
  expect((await anonymous.send('GET', script)).headers['cache-control']).toMatch(/immutable/);
  for (const path of ['/assets/..%2Findex.html', '/assets/none.js', '/register', '/.well-known/oauth-x'])
    expect([path, (await anonymous.get(path)).code]).toEqual([path, 'not_found']);
});

test('a diagram holds no script, no vendor setting and no other process', async () => {
  const script = raw(
    'scriptTask',
    'c:resultVariable="SECRET"',
    '<extensionElements><c:field name="SECRET"/></extensionElements><script>SECRET</script>',
  );
  const process = (code, ...parts) => bpmn(...parts, code).match(/<process.*<\/process>/s)[0];
  await api.deploy(
    definitions(
      process('one', 'start > work > end', { work: script }) + process('two', 'startToo > SECRET', {}),
    ),
  );
  const { xml, laidOut } = await api.get('/api/processes/one/diagram');
  expect([laidOut, xml]).toEqual([false, expect.stringContaining('id="work"')]);
  expect(xml).not.toContain('SECRET');
});

test('a path holds the steps and flows that were taken, less those undone by going back', async () => {
  await api.deploy(
    bpmn(
      [
        'start > a > fork > b > join > choice ?else > inner > end',
        'fork > c > join',
        'choice ?false > d > end',
      ],
      {
        fork: and,
        join: and,
        choice: xor,
        inner: sub('startIn > e > endIn'),
      },
    ),
  );
  const path = async ({ processInstanceId }) => {
    const { taken, ...rest } = await api.get(`/api/runs/${processInstanceId}/path`);
    return {
      ...rest,
      taken: taken
        .map((id) => id.replace(/-\d+$/, ''))
        .filter((id) => !id.startsWith('signoff'))
        .sort()
        .join(' '),
    };
  };
  let run = await api.agree(await api.agree(await api.start('p')));
  expect(await path(run)).toEqual({
    open: ['c'],
    stopped: [],
    taken: 'a a-fork b b-join fork fork-b fork-c start start-a',
  });
  run = await api.must('sendback_process', { taskId: run.openTasks[0].taskId, userId: 'c' });
  expect(await path(run)).toEqual({ open: ['a'], stopped: [], taken: 'start start-a' });
  while (run.openTasks.length > 0) run = await api.agree(run);
  expect((await path(run)).taken).toBe(
    'a a-fork b b-join c c-join choice choice-inner e e-endIn end endIn fork fork-b fork-c inner inner-end join join-choice start start-a startIn startIn-e',
  );
  expect((await path(await api.agree(await api.start('p'), { approvalStatus: 'refused' }))).stopped).toEqual([
    'a',
  ]);
});

test('YAML steps are drawn as BPMN, and an ended run has taken all of it but a step that was skipped', async () => {
  const sam = await api.account('sam', { projects: ['a'] });
  const { body: started } = await restOf(sam, 'a').send('POST', '/runs', { entrypointId: 'e' });
  const of = (part) => api.get(`/api/runs/${started.processInstanceId}/${part}`);
  expect((await of('path')).open).toEqual(['left']);
  await api.agree(started);
  const [{ xml }, { taken }] = [await of('diagram'), await of('path')];
  const drawn = [
    ...xml.matchAll(
      /<bpmn:(?!definitions|process)\w+ id="([^"]+)"(?: sourceRef="(.*?)" targetRef="(.*?)")?/g,
    ),
  ];
  expect(
    drawn.filter(([, id]) => !taken.includes(id)).map(([, id, from, to]) => (from ? `${from} > ${to}` : id)),
  ).toEqual(['right', 'right > both:join', 'right:if > right']);
});
