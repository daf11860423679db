import { beforeAll, describe, expect, test } from 'vitest';
import { openBank } from '../support/bank.js';
import { CHROMIUM, press, sees, seriousViolations, serveUnderPrefix, visit } from '../support/browser.js';
import { actorsOn, filesWith, PAY, yaml } from '../support/company.js';
import { ADMIN_KEY } from '../support/server.js';

const MARKUP = '<img src=x onerror=alert(1)>';

describe.skipIf(!CHROMIUM)('in a browser', () => {
  let [bank, api, url, firm] = [];
  beforeAll(async () => {
    bank = await openBank();
    const steps = [
      { ...PAY, with: { ...PAY.with, to: MARKUP } },
      { id: 'receipt', set: { id: '= pay.id' } },
    ];
    ({ api, url } = await serveUnderPrefix(filesWith(bank, yaml('p', steps))));
    firm = await actorsOn(api);
  });
  const unknown = async (answer, key) => {
    bank.reset();
    bank.script.push(answer);
    const run = await firm.start('p', { amount: 4711 });
    await firm.incident(run, 'outcome_unknown');
    return [run, await visit(`${url}/#/runs/${run.processInstanceId}`, key)];
  };
  const confirm = (page, name) => page.getByRole('dialog').getByRole('button', { name }).click();

  test('an administrator sees what was sent, and settles it as done with its result', async () => {
    const [run, page] = await unknown({ status: 504 }, ADMIN_KEY);
    for (const text of ['Unknown: it may have been done', MARKUP, bank.payments[0].key])
      await sees(page, text);
    expect([
      await page.locator('main img').count(),
      await page.getByRole('button', { name: 'Retry' }).count(),
      await seriousViolations(page),
    ]).toEqual([0, 0, []]);
    await press(page, 'It was done');
    await page.getByLabel("The other system's answer").fill('{"id": "PAY-77"}');
    await confirm(page, 'It was done');
    await sees(page, 'Done, as admin said');
    expect([(await firm.read(run)).variables.receipt, bank.paid()]).toEqual([{ id: 'PAY-77' }, [4711]]);
  });

  test('or as not done, which calls again', async () => {
    const [run, page] = await unknown({ declines: 502 }, ADMIN_KEY);
    await press(page, 'It was not done');
    await confirm(page, 'It was not done');
    await firm.until(run, 'success');
    expect(bank.paid()).toEqual([4711]);
  });

  test('the starter is told not to repeat it, and after cancelling that it has not been undone', async () => {
    const [run, page] = await unknown({ status: 504 }, (await api.account('sam')).key);
    await sees(page, 'The call may have been done, so do not repeat it.');
    expect(await page.getByRole('button', { name: 'It was done' }).count()).toBe(0);
    await firm.call('cancel_process', { processInstanceId: run.processInstanceId, userId: 'sam' });
    await sees(page, 'pay may have called bank.pay. That has not been undone.');
  });
});
