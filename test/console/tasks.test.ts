import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import {
  ask,
  CHROMIUM,
  errorOf,
  fileNamed,
  follow,
  press,
  sees,
  serveUnderPrefix,
  signIn,
  visit,
} from '../support/browser.js';
import { bpmn, raw, role, unassigned, xor } from '../support/model.js';
import { approve, PEOPLE, project, ask as question, restOf } from '../support/projects.js';
import { ADMIN_KEY } from '../support/server.js';

const MARKUP = '<img src=x onerror=alert(1)><b>bold</b>';
const FIELDS = {
  count: { type: 'integer', required: true, max: 5 },
  price: { type: 'number' },
  urgent: { type: 'boolean', required: true },
  size: { type: 'integer', options: [{ value: 1, label: 'Small' }, 2] },
  colours: { type: 'string', multiple: true, options: ['red', 'blue'] },
  tags: { type: 'string', multiple: true },
  day: { type: 'date' },
  stay: { type: 'date-range' },
  address: { type: 'object', fields: { city: { type: 'string', required: true } } },
  receipt: { type: 'file', required: true },
};
const FILES = {
  'people.yaml': PEOPLE,
  'processes/p.bpmn': bpmn('start > sam > mia > finance > end', {
    mia: raw('userTask', `c:assignee="mia" name="${MARKUP.replaceAll('<', '&lt;')}"`),
    finance: role('finance'),
  }),
  'processes/free.bpmn': bpmn(
    ['start > sam > way > left > end', 'way > right > end'],
    { way: xor, left: unassigned },
    'free',
  ),
  'processes/vote.bpmn': bpmn('start > sam > finance > end', { finance: role('finance') }, 'vote'),
  'processes/stuck.bpmn': bpmn('start > nobody > end', { nobody: role('nobody') }, 'stuck'),
  'projects/a.yaml': project('a', [
    {
      id: 'claim',
      steps: [question('what', FIELDS), approve('boss', { by: { manager: true }, files: '= what.receipt' })],
      output: { what: '= what' },
    },
  ]),
};

describe.skipIf(!CHROMIUM)('in a browser', () => {
  let [api, url, sam, mia] = [];
  beforeAll(async () => {
    ({ api, url } = await serveUnderPrefix(FILES));
    [sam, mia] = [await api.account('sam', { projects: ['a'] }), await api.account('mia')];
  });
  const submitted = async (more) => api.agree(await api.start('p', more));
  const trace = async (run) =>
    (await api.must('get_approval_trace', { taskId: run.openTasks[0].taskId })).data.map(
      ({ userId, action, comment }) => [userId, action, comment].filter(Boolean).join(' '),
    );

  test("a person opens task.url on a phone, signs in and agrees, while an operator's diagram moves", async () => {
    const run = await submitted({ variables: { note: MARKUP } });
    const operator = await visit(`${url}/#/runs/${run.processInstanceId}`, ADMIN_KEY);
    const marked = (mark) => () =>
      operator
        .locator(`.djs-shape.${mark}`)
        .evaluateAll((shapes) => shapes.map((shape) => shape.dataset.elementId).sort());
    await expect.poll(marked('open')).toEqual(['mia']);
    expect(await marked('taken')()).toEqual(['sam', 'start']);

    const page = await visit(run.openTasks[0].url, undefined, {
      viewport: { width: 375, height: 700 },
      isMobile: true,
    });
    await page.getByLabel('Key').fill('wrong');
    await press(page, 'Sign in');
    expect(await errorOf(page, 'Key')).toMatch(/unknown, expired or revoked/);
    await signIn(page, mia.key);
    await page.getByLabel('Comment').fill(MARKUP);
    await press(page, 'Approve');
    await sees(page, 'Completed by you');
    expect(await trace(run)).toEqual(['sam submitted', `mia agreed ${MARKUP}`]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);

    await expect.poll(marked('open')).toEqual(['finance']);
    expect(await operator.locator('.djs-connection.taken').count()).toBe(3);
    await sees(operator, `mia signed off “${MARKUP}”`);
    for (const each of [page, operator]) expect(await each.locator('main img, main b').count()).toBe(0);
    expect(await page.evaluate('JSON.stringify([document.cookie, localStorage, sessionStorage])')).toBe(
      '["",{},{}]',
    );
  });

  test('a question is answered with a file; an error stands beside its field, and what was typed is kept', async () => {
    const { body: started } = await restOf(sam, 'a').send('POST', '/runs', { entrypointId: 'claim' });
    const page = await visit(`${url}/`, sam.key);
    await follow(page, 'what?');
    await page.getByLabel('Count').fill('9');
    await page.getByLabel('Price').fill('12,5');
    await page.getByLabel('Size').selectOption('Small');
    await page.getByLabel('blue').check();
    await page.getByLabel('Tags').fill('one\ntwo');
    await page.getByLabel('Day').fill('2026-08-28');
    await page.getByLabel('From').fill('2026-08-24');
    await page.getByLabel('To', { exact: true }).fill('2026-08-26');
    await page.getByLabel('City').fill('北京');
    await page.getByLabel('Receipt').setInputFiles(fileNamed('收据.txt', 'paid'));
    await press(page, 'Submit');
    expect([await errorOf(page, 'Count'), await errorOf(page, 'Price'), await errorOf(page, 'Yes')]).toEqual([
      'This must be <= 5, not 9.',
      'This must be a number, not "12,5".',
      'This is required.',
    ]);
    expect(await page.evaluate('document.activeElement.value')).toBe('9');
    await page.getByLabel('Count').fill('3');
    await page.getByLabel('Price').fill('12.5');
    await page.getByLabel('No', { exact: true }).check();
    await press(page, 'Submit');
    await sees(page, 'Completed by you');

    const boss = await visit(`${url}/`, mia.key);
    await follow(boss, 'boss?');
    const [download] = await Promise.all([boss.waitForEvent('download'), follow(boss, '收据.txt')]);
    expect(readFileSync(await download.path(), 'utf8')).toBe('paid');
    await press(boss, 'Approve');
    await sees(boss, 'Completed by you');
    expect((await sam.get(`/api/workflows/a/runs/${started.runId}`)).output.what).toEqual({
      count: 3,
      price: 12.5,
      urgent: false,
      size: 1,
      colours: ['blue'],
      tags: ['one', 'two'],
      day: '2026-08-28',
      stay: '2026-08-24/2026-08-26',
      address: { city: '北京' },
      receipt: expect.objectContaining({ name: '收据.txt', size: 4 }),
    });
  });

  test('each other way to deal with a task does what its button says', async () => {
    const page = await visit(`${url}/`, mia.key);
    const open = async () => {
      const run = await submitted();
      await page.goto(run.openTasks[0].url);
      return run;
    };
    for (const [button, boxes, expected] of [
      ['Send back', { Comment: 'more' }, 'mia sent_back more'],
      ['Reject', {}, 'mia rejected'],
      ['Delegate', { 'Who does it': 'eve' }, 'mia delegated'],
      ['Add a signer', { 'Who must': 'eve' }, 'mia signer_added'],
    ]) {
      const run = await open();
      await (await ask(page, button, boxes)).waitFor({ state: 'detached' });
      expect((await trace(run)).at(-1)).toBe(expected);
    }
    const run = await open();
    const dialog = await ask(page, 'Delegate', { 'Who does it': 'sam', Comment: 'kept' });
    expect(await errorOf(dialog, 'Who does it')).toMatch(/own request/);
    expect(await dialog.getByLabel('Comment').inputValue()).toBe('kept');
    await page.keyboard.press('Escape');
    await press(page, 'Approve');
    await ask(page, 'Withdraw');
    await page.getByRole('link', { name: 'Next for you' }).click();
    await press(page, 'Refuse');
    await sees(page, 'Refused by you');
    expect(await trace(run)).toEqual(['sam submitted', 'mia agreed', 'mia withdrawn', 'mia refused']);
  });

  test('a task of a role has no form for the member who started the run', async () => {
    const run = await api.agree(await api.start('vote', { userId: 'fay' }));
    const [{ url: taskUrl }] = run.openTasks;
    const [fay, fred] = [await api.account('fay'), await api.account('fred')];
    const starter = await visit(taskUrl, fay.key);
    await sees(starter, 'This task waits for the role finance');
    expect(await starter.getByRole('button', { name: 'Approve' }).count()).toBe(0);
    await sees(await visit(taskUrl, fred.key), 'Your turn');
  });

  test('a process is started and steered by keyboard alone, and Enter in a box submits no task', async () => {
    const page = await visit(`${url}/#/processes/free`, sam.key);
    const tabTo = async (locator) => {
      await locator.waitFor();
      for (
        let presses = 0;
        !(await locator.evaluate((element) => element === document.activeElement));
        presses++
      ) {
        expect(presses).toBeLessThan(30);
        await page.keyboard.press('Tab');
      }
    };
    await tabTo(page.getByRole('button', { name: 'Start' }));
    await page.keyboard.press('Enter');
    await tabTo(page.getByLabel('Reference'));
    await page.keyboard.type('BY-KEYS\n');
    await tabTo(page.getByLabel('Who does “left”'));
    await page.keyboard.type('eve\n');
    await tabTo(page.getByRole('button', { name: 'Submit' }));
    expect(await page.getByRole('alert').count()).toBe(0);
    await page.keyboard.press('Enter');
    await tabTo(page.getByLabel('left', { exact: true }));
    await page.keyboard.press('Space');
    await tabTo(page.getByRole('button', { name: 'Submit' }));
    await page.keyboard.press('Enter');
    await sees(page, 'Completed by you');
    const [run] = (await api.get('/api/apps/BY-KEYS/runs')).data;
    expect(run).toMatchObject({ source: 'console', openTasks: [{ activityId: 'left', users: ['eve'] }] });
  });

  test('a form outlives a lost connection and the end of its sign-in', async () => {
    const [run, passing] = [await submitted(), await api.account('mia')];
    const page = await visit(run.openTasks[0].url, passing.key);
    await page.getByLabel('Comment').fill('thought about');
    await page.context().setOffline(true);
    await press(page, 'Approve');
    await sees(page, 'The server cannot be reached');
    await page.context().setOffline(false);
    await api.send('DELETE', `/api/keys/${passing.id}`);
    await press(page, 'Approve');
    await signIn(page, mia.key);
    await press(page, 'Approve');
    await sees(page, 'Completed by you');
    expect((await trace(run)).at(-1)).toBe('mia agreed thought about');
    await press(page, 'Sign out');
    await sees(page, 'Sign in to Signoff');
  });

  test('an operator filters for an incident, retries it, reassigns its task and cancels it', async () => {
    const run = await api.start('stuck', { appInstanceId: 'STUCK' });
    const page = await visit(`${url}/#/runs`, ADMIN_KEY);
    await page.getByLabel('Status').selectOption('Incident');
    await page.getByLabel('Source').selectOption('Console');
    await sees(page, 'No run fits these filters.');
    await page.getByLabel('Source').selectOption('MCP');
    await follow(page, 'STUCK');
    await page.locator('.djs-shape.stopped').waitFor();
    expect(await errorOf(await ask(page, 'Retry', { Variables: '{' }), 'Variables')).toMatch(/must be JSON/);
    await (await ask(page, undefined, { Variables: '' })).waitFor({ state: 'detached' });
    await sees(page, 'admin retried it');
    await follow(page, 'nobody');
    await ask(page, 'Reassign', { Users: 'eve, fay' });
    await follow(page, 'STUCK');
    await sees(page, 'eve, fay');
    await ask(page, 'Cancel run');
    await sees(page, 'The run ended: cancelled');
    expect((await api.reread(run)).status).toBe('cancelled');
  });
});
