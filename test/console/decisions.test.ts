import { beforeAll, describe, expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import {
  ask,
  CHROMIUM,
  errorOf,
  follow,
  press,
  sees,
  seriousViolations,
  serveUnderPrefix,
  visit,
} from '../support/browser.js';
import { DECISIONS } from '../support/decisions.js';
import { restOf } from '../support/projects.js';
import { ADMIN_KEY, serve } from '../support/server.js';

const MARKUP = '<img src=x onerror=alert(1)><b>Too dear</b>';
const GREENS = ['rgb(15, 107, 92)', 'rgb(227, 243, 239)'];

/** The badges, notices and parts of a diagram that are painted in the colours of success. */
const greenOn = (page) =>
  page.locator('.status, .notice, .legend li, .djs-visual > *').evaluateAll(
    (elements, greens) =>
      elements
        .filter((element) => {
          const { backgroundColor, stroke, fill } = getComputedStyle(element);
          return [backgroundColor, stroke, fill].some((colour) => greens.includes(colour));
        })
        .map((element) => element.outerHTML),
    GREENS,
  );
const stoppedOn = (page) => () =>
  page
    .locator('.djs-shape.stopped')
    .evaluateAll((shapes) => shapes.map((shape) => shape.dataset.elementId).sort());
const alertsOn = (page) => () => page.getByRole('alert').allTextContents();
const buttonsOn = (page) => () => page.locator('.decisive button').allTextContents();
const cellsOf = (page, title) =>
  page
    .locator('.card', { has: page.getByRole('heading', { name: title }) })
    .locator('dt, dd, td')
    .allTextContents();

describe.skipIf(!CHROMIUM)('in a browser', () => {
  let [api, url, database, sam, mia, eve] = [];
  beforeAll(async () => {
    ({ api, url, database } = await serveUnderPrefix(DECISIONS));
    sam = await api.account('sam', { projects: ['a'] });
    [mia, eve] = [await api.account('mia'), await api.account('eve')];
  });
  const urlOf = (run) => run.openTasks[0].url;
  const pageOf = (run) => `${url}/#/runs/${run.processInstanceId}`;
  const refuse = (run, comment) => api.agree(run, { approvalStatus: 'refused', comment });
  const actions = async (run) =>
    (await api.get(`/api/tasks/${run.openTasks[0].taskId}/trace`)).data.map(({ action }) => action);

  test('a refusal is told with who and why on every page, as text, and nothing of its run is green', async () => {
    const run = await api.start('told');
    const told = `mia refused “Manager review”.${MARKUP}`;
    const refuser = await visit(urlOf(run), mia.key);
    await refuser.getByLabel('Comment').fill(MARKUP);
    await press(refuser, 'Refuse');
    await sees(refuser, 'Refused by you');
    expect(await alertsOn(refuser)()).toEqual([expect.stringContaining(MARKUP)]);

    const operator = await visit(pageOf(run), ADMIN_KEY);
    await expect.poll(alertsOn(operator)).toEqual([told]);
    await expect.poll(stoppedOn(operator)).toEqual(['review']);

    const page = await visit(`${url}/`, eve.key);
    await sees(page, `Refused by mia: ${MARKUP}`);
    await follow(page, 'eve');
    await expect.poll(alertsOn(page)).toEqual([told]);
    expect([await buttonsOn(page)(), await seriousViolations(page)]).toEqual([['Submit'], []]);
    await press(page, 'Submit');
    await sees(page, 'Completed by you');

    await sees(operator, 'The run ended: refused');
    await sees(operator, 'eve submitted “eve”');
    expect(await alertsOn(operator)()).toEqual([told]);
    await expect.poll(stoppedOn(operator)).toEqual(['endTold', 'review']);
    for (const each of [refuser, operator, page]) {
      expect([await greenOn(each), await seriousViolations(each)]).toEqual([[], []]);
      expect(await each.locator('main img, main b').count()).toBe(0);
    }
    await operator.goto(`${url}/#/runs?status=refused`);
    await sees(operator, `Refused by mia: ${MARKUP}`);
    await refuser.goto(`${url}/#/tasks/done`);
    await sees(refuser, 'Manager review');
    expect([await greenOn(operator), await greenOn(refuser)]).toEqual([[], []]);
  });

  test('a run that waits for a timer under a refusal is not green', async () => {
    const page = await visit(pageOf(await refuse(await api.start('cooling'))), ADMIN_KEY);
    await expect.poll(stoppedOn(page)).toEqual(['review']);
    await sees(page, 'mia refused “Manager review”');
    expect(await greenOn(page)).toEqual([]);
  });

  test('an approved run is green', async () => {
    const page = await visit(pageOf(await api.agree(await api.start('told'))), ADMIN_KEY);
    await page.locator('.djs-shape.taken').first().waitFor();
    expect((await greenOn(page)).length).toBeGreaterThan(5);
  });

  test('a decision that was cut short is told as one, and a refusal in a child run marks the call', async () => {
    const page = await visit(pageOf(await api.start('late')), ADMIN_KEY);
    await expect
      .poll(alertsOn(page))
      .toEqual(['“Manager review” closed with no decision, which counts as refused.']);

    const outer = await api.start('outer');
    const childOf = async () =>
      (await api.get('/api/runs')).data.find(
        (run) => run.parentProcessInstanceId === outer.processInstanceId,
      );
    await expect.poll(childOf).toBeDefined();
    await api.agree(await refuse(await childOf(), 'No'));
    await page.goto(pageOf(outer));
    await expect.poll(alertsOn(page)).toEqual(['mia refused “review”.No']);
    await expect.poll(stoppedOn(page)).toEqual(['inner']);
  });

  test.each([
    ['Plain', []],
    ['Strict', ['Over the budget.']],
  ])(
    'the refused trial of the entrypoint %s says who and why, and no advice for a model',
    async (name, more) => {
      const page = await visit(`${url}/#/projects/a`, sam.key);
      await press(page.locator('.card', { hasText: `${name.toLowerCase()}()` }), 'Try it');
      await ask(page);
      await sees(page, 'through Console');
      await refuse(await api.reread(await restOf(sam, 'a').newest()), 'Not now');
      await sees(page, 'Decisions');
      expect(await cellsOf(page, 'Decisions')).toEqual(['boss', 'mia', 'Refused', 'Not now']);
      await expect
        .poll(() => page.locator('.notice').allTextContents())
        .toEqual([expect.stringMatching(/^mia refused “boss.*”\.Not now$/), ...more]);
      expect(await greenOn(page)).toEqual([]);
    },
  );

  test('a task has the buttons that the server accepts', async () => {
    const request = await api.start('order', { variables: { amount: 80 } });
    const page = await visit(urlOf(request), sam.key);
    await expect.poll(buttonsOn(page)).toEqual(['Submit', 'Give up the request']);
    await press(page, 'Submit');
    await sees(page, 'Completed by you');
    const review = await api.reread(request);
    await expect.poll(buttonsOn(await visit(urlOf(review), mia.key))).toEqual(['Approve', 'Refuse']);
    const shipper = await visit(urlOf(await api.agree(await api.agree(review))), eve.key);
    await expect.poll(buttonsOn(shipper)).toEqual(['Submit']);
    await press(shipper, 'Send back');
    expect(await shipper.getByRole('option').allTextContents()).toEqual([
      'The step before',
      'sam',
      'Manager review',
      'fay',
    ]);
    await press(shipper, 'Close');
    await press(shipper, 'Submit');
    await sees(shipper, 'Completed by you');
    expect(await actions(request)).toEqual(['submitted', 'agreed', 'agreed', 'submitted']);
  });

  test('a starter gives a request up, and declines a question', async () => {
    const page = await visit(`${url}/`, sam.key);
    for (const [run, button] of [
      [await api.start('order'), 'Give up the request'],
      [await restOf(sam, 'a').begin('asking'), 'Decline to answer'],
    ]) {
      await page.goto(urlOf(run));
      await press(page, button);
      await sees(page, 'Refused by you');
      expect(await api.reread(run)).toMatchObject({ status: 'refused', refusal: { by: 'sam' } });
    }
  });

  test('a checkbox verdict starts unticked, is false if left alone, and may not contradict the button', async () => {
    const run = await api.agree(await api.start('verdict', { variables: { ok: true } }));
    const page = await visit(urlOf(run), mia.key);
    const box = page.getByRole('checkbox', { name: 'Ok' });
    expect(await box.isChecked()).toBe(false);
    await press(page, 'Approve');
    await expect
      .poll(alertsOn(page))
      .toEqual([expect.stringMatching(/ok is false.*means "refused". Make them say the same.$/)]);
    await press(page, 'Refuse');
    await sees(page, 'Refused by you');
    const back = await api.reread(run);
    expect([openSteps(back), back.variables.ok]).toEqual([['sam'], false]);

    await page.goto(urlOf(await api.agree(back)));
    await box.check();
    await press(page, 'Approve');
    await sees(page, 'Completed by you');
    expect((await api.reread(run)).status).toBe('success');
  });

  test('a chosen verdict starts empty, and is sent also where it repeats the last one', async () => {
    const first = await api.agree(await api.start('graded'));
    const back = await api.agree(first, { approvalStatus: 'refused', variables: { grade: 'redo' } });
    const page = await visit(urlOf(await api.agree(back)), mia.key);
    expect(await page.getByLabel('Grade').inputValue()).toBe('');
    await press(page, 'Approve');
    expect(await errorOf(page, 'Grade')).toBe('This is needed for what comes next.');
    await page.getByLabel('Grade').selectOption('redo');
    await press(page, 'Refuse');
    await sees(page, 'Refused by you');
    expect(openSteps(await api.reread(first))).toEqual(['sam']);
  });

  test("a closed task shows what it was shown and what it changed, and never today's values", async () => {
    const run = await api.agree(await api.start('order', { variables: { amount: 80, note: MARKUP } }));
    await api.agree(await api.agree(run, { variables: { amount: 60 } }), { variables: { amount: 43.21 } });
    const page = await visit(pageOf(run), mia.key);
    await follow(page.getByRole('listitem').filter({ hasText: 'mia signed off' }), 'View task');
    await page.getByRole('heading', { name: 'Pay 80?' }).waitFor();
    expect(await cellsOf(page, 'What was shown')).toEqual(['Amount', '80', 'Note', MARKUP]);
    expect(await cellsOf(page, 'What was changed')).toEqual(['Amount', '80', '60']);
    expect(await page.locator('main').textContent()).not.toContain('43.21');

    await database.query('update signoff.tasks set shown = null where id = $1', [run.openTasks[0].taskId]);
    await page.reload();
    await sees(page, 'The values that this task showed were not recorded.');
    expect(await page.locator('main').textContent()).not.toMatch(/Amount|43\.21/);
  });

  test('a timeline says whose change sent the run back', async () => {
    const run = await api.agree(await api.start('tiered', { variables: { amount: 80 } }), {
      variables: { amount: 800 },
    });
    await sees(await visit(pageOf(run), ADMIN_KEY), 'mia changed amount, so the run went back to g');
  });

  test('a start that only its starter could decide says so', async () => {
    const page = await visit(`${url}/#/processes/told`, mia.key);
    await sees(
      await ask(page, 'Start', { Reference: 'OWN' }),
      /Only "mia" could decide.*nobody approves their own/,
    );
  });
});

describe.skipIf(!CHROMIUM)('in development mode', () => {
  let [api] = [];
  beforeAll(async () => {
    ({ api } = await serve(
      { 'processes/told.bpmn': DECISIONS['processes/told.bpmn'] },
      { env: { MCP_API_KEY: '' } },
    ));
    api.headers = {};
  });
  const save = async (id, active) =>
    expect((await api.send('PUT', `/api/users/${id}`, { active })).status).toBeLessThan(300);
  const remove = (id) => api.send('DELETE', `/api/users/${id}`);

  test.each([
    ['deleted', 'reloading', remove, (page) => page.reload()],
    ['deleted', 'following a link', remove, (page) => follow(page, 'Runs')],
    ['made inactive', 'reloading', (id) => save(id, false), (page) => page.reload()],
    ['made inactive', 'deciding', (id) => save(id, false), (page) => press(page, 'Approve')],
  ])('a user who is %s is no longer acted as after %s, and the page says so', async (_, __, leave, goOn) => {
    for (const id of ['sam', 'mia']) await save(id, true);
    const run = await api.start('told');
    const page = await visit(run.openTasks[0].url);
    await page.getByLabel('Act as').selectOption('mia');
    await sees(page, 'Your turn');
    await leave('mia');
    await goOn(page);
    await sees(page, 'mia has been deleted or made inactive, so you now act as admin.');
    await expect
      .poll(() => page.getByLabel('Act as').getByRole('option').allTextContents())
      .toEqual(['admin', 'sam']);
    await expect.poll(alertsOn(page)).toEqual([]);
    expect(openSteps(await api.reread(run))).toEqual(['review']);
    await page.getByLabel('Act as').selectOption('sam');
    await page.getByText('so you now act as').waitFor({ state: 'detached' });
  });
});
