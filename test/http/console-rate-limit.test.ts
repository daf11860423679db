import { describe, expect, test } from 'vitest';
import { Api } from '../support/api.js';
import { ask, CHROMIUM, fileNamed, press, sees, visit } from '../support/browser.js';
import { bpmn } from '../support/model.js';
import { PEOPLE } from '../support/projects.js';
import { serve } from '../support/server.js';

const CONSOLE = { 'X-Signoff-Console': '1' };
const FILES = {
  'people.yaml': { users: [...PEOPLE.users, { id: 'a' }] },
  'processes/p.bpmn': bpmn('start > a > end'),
};
/** Test servers have no rate limit unless this variable is unset. */
const DEFAULTS = { RATELIMIT_PERMITLIMIT: undefined };
const DEVELOPMENT = { ...DEFAULTS, MCP_API_KEY: '' };

/** The local key is not counted, so setting a test up takes nothing from a budget. */
async function start(env, rateLimit = {}) {
  const server = await serve({ ...FILES, 'server.yaml': { rateLimit } }, { env });
  const admin = new Api(server.url, { Authorization: `Bearer ${server.localKey}` });
  return { url: server.url, admin, anonymous: new Api(server.url) };
}

async function signedIn(caller) {
  const [cookie] = (await caller.send('POST', '/api/session')).headers['set-cookie'][0].split(';');
  return new Api(caller.url, { Cookie: cookie, ...CONSOLE });
}

async function statuses(caller, count) {
  const counts = {};
  for (let sent = 0; sent < count; sent++) {
    const { status } = await caller.send('GET', '/api/me');
    counts[status] = (counts[status] ?? 0) + 1;
  }
  return counts;
}

test('by default a key has 100 requests, whatever it calls itself, and the console neither shares nor uses them', async () => {
  const { admin } = await start(DEFAULTS, { windowMinutes: 60 });
  const sam = await admin.account('sam');
  const browser = await signedIn(sam);
  expect(await statuses(browser, 150)).toEqual({ 200: 150 });
  expect(await statuses(sam.with(browser.headers), 100)).toEqual({ 200: 99, 429: 1 });
  expect(await statuses(browser, 1)).toEqual({ 200: 1 });
});

test.each(['ip', 'key'])(
  'by %s, each person has one budget in the console, however they sign in',
  async (by) => {
    const { admin, anonymous } = await start(DEFAULTS, { by, consolePerMinute: 3 });
    const signIn = async (userId) => signedIn(await admin.account(userId, { permissions: ['users.act_as'] }));
    expect(await statuses(await signIn('sam'), 2)).toEqual({ 200: 2 });
    const again = await signIn('sam');
    expect(await statuses(again.with({ 'X-Signoff-User': 'eve' }), 2)).toEqual({ 200: 1, 429: 1 });
    expect((await again.get('/api/me')).detail).toContain('rateLimit.consolePerMinute');
    expect(await statuses(anonymous.with({ ...CONSOLE, Cookie: 'signoff_session=old' }), 4)).toEqual({
      401: 3,
      429: 1,
    });
    expect(await statuses(await signIn('mia'), 3)).toEqual({ 200: 3 });
  },
);

test('tabs that go on polling after their sign-in has ended do not keep anyone from signing in', async () => {
  const { admin, anonymous } = await start(DEFAULTS);
  expect(await statuses(anonymous.with(CONSOLE), 120)).toEqual({ 401: 120 });
  expect(await statuses(await signedIn(await admin.account('sam')), 1)).toEqual({ 200: 1 });
});

test("in development mode the console has its budget, and an account key and MCP have the keys'", async () => {
  const { admin, anonymous } = await start(DEVELOPMENT, { permitLimit: 2, windowMinutes: 60 });
  const browser = anonymous.with(CONSOLE);
  expect(await statuses((await admin.account('sam')).with(CONSOLE), 3)).toEqual({ 200: 2, 429: 1 });
  expect((await browser.rpc('ping')).status).toBe(429);
  expect(await statuses(browser, 5)).toEqual({ 200: 5 });
});

describe.skipIf(!CHROMIUM)('in a browser, under default settings', () => {
  test.each([
    ['signed in', DEFAULTS],
    ['in development mode', DEVELOPMENT],
  ])('five tabs, a row of approvals and 120 uploads are never refused, %s', async (_, env) => {
    const { url, admin } = await start(env);
    const runs = [];
    for (let count = 0; count < 13; count++) runs.push(await admin.start('p'));
    const [{ users }] = runs[0].openTasks;
    const permissions = ['runs.create', 'tasks.act', 'knowledge.read', 'knowledge.write'];
    const key = env === DEFAULTS ? (await admin.account(users[0], { permissions })).key : undefined;
    const page = await visit(url, key);
    if (!key) await page.evaluate(`sessionStorage.setItem('signoff.actingAs', '${users[0]}')`);
    await page.reload();
    const answers = [];
    page.context().on('response', (got) => got.url().includes('/api/') && answers.push(got.status()));

    for (const { processInstanceId } of runs.splice(0, 5)) {
      const tab = await page.context().newPage();
      await tab.goto(`${url}/#/runs/${processInstanceId}`);
      await tab.locator('.djs-shape').first().waitFor();
    }
    for (const run of runs) {
      await page.goto(`${url}/#/tasks/${run.openTasks[0].taskId}`);
      await sees(page, run.appInstanceId);
      await press(page, 'Approve');
      await expect.poll(async () => (await admin.reread(run)).status).toBe('success');
    }
    await page.goto(`${url}/#/knowledge`);
    const Files = Array.from({ length: 120 }, (_, index) => fileNamed(`${index}.md`, `Document ${index}`));
    await (await ask(page, 'Upload', { Files })).waitFor({ state: 'detached' });

    expect((await admin.get('/api/knowledge/documents?limit=500')).data).toHaveLength(120);
    expect(answers.length).toBeGreaterThan(150);
    expect(answers).not.toContain(429);
  });
});
