import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { openBank } from '../support/bank.js';
import { actorsOn, filesWith, PAY, yaml } from '../support/company.js';
import { folderOf } from '../support/files.js';
import { approve } from '../support/projects.js';
import { newStore, serve, spawnServer } from '../support/server.js';
import { mcpServer, never } from '../support/stand-ins.js';

const PRELOAD = `--import=${pathToFileURL(packagePath('test/faults/stop-at.mjs'))}`;
const review = approve('review', { by: { user: 'mia' } });
const inputSchema = { type: 'object', properties: { amount: { type: 'number' } } };

/** Agrees to a payment on a server that then dies, and starts another on the same data. */
async function afterCrash(pay, { stopAt, when, connections, more } = {}) {
  const bank = await openBank();
  const folder = folderOf(
    filesWith(bank, { ...yaml('p', [review, { ...PAY, retry: 2, ...pay }]), ...more }, connections),
  );
  const store = await newStore();
  const first = await spawnServer(folder, store, {
    env: stopAt && { NODE_OPTIONS: PRELOAD, STOP_AT: stopAt },
  });
  const run = await first.api.start('p', { variables: { amount: 100 } });
  const crashed = stopAt ? first.exited : when(bank).then(() => first.kill());
  // The server may die before it has answered.
  await Promise.all([first.api.agree(run).catch(() => {}), crashed]);
  const diedAt = new Date();
  const next = await serve(folder, { store });
  // PostgreSQL hands a dead replica's job out again only when its heartbeat has been missed for a while.
  await next.database.query(
    `update signoff_jobs.job set state = 'retry' where state = 'active' and started_on < $1`,
    [diedAt],
  );
  return { bank, run, ...next, ...(await actorsOn(next.api)) };
}

test('before the write is recorded, it is simply made', async () => {
  const { bank, run, until } = await afterCrash({}, { stopAt: 'before_write_recorded' });
  await until(run, 'success');
  expect(bank.paid()).toEqual([100]);
});

test.each([
  ['before_write_sent', [], 'not_done'],
  ['before_answer_stored', [100], 'done'],
])('%s, it is an incident', async (stopAt, paid, outcome) => {
  const { bank, run, incident, settle, until } = await afterCrash({}, { stopAt });
  await incident(run, 'outcome_unknown');
  expect(bank.paid()).toEqual(paid);
  await settle(run, outcome);
  await until(run, 'success');
  expect(bank.paid()).toEqual([100]);
});

test('an idempotent write is made again under its key, with no retry to spend', async () => {
  const { bank, run, until } = await afterCrash(
    { idempotent: true, retry: 0 },
    { stopAt: 'before_answer_stored' },
  );
  await until(run, 'success');
  expect(bank.payments.map(({ key }) => key)).toEqual([bank.payments[0].key, bank.payments[0].key]);
});

const whileBankWorks = async (bank) => {
  bank.hold();
  await expect.poll(bank.paid).toHaveLength(1);
};

test('kill -9 while the bank works makes one payment', async () => {
  const { bank, run, incident } = await afterCrash({}, { when: whileBankWorks });
  await incident(run, 'outcome_unknown');
  expect(bank.paid()).toEqual([100]);
});

test('kill -9 while an MCP tool works makes one call', async () => {
  const crm = await mcpServer([{ name: 'refund', inputSchema }], never);
  const when = async () => await expect.poll(crm.calls).toHaveLength(1);
  const { run, incident } = await afterCrash(
    { call: 'crm.refund' },
    { when, connections: { crm: { mcp: crm.url } } },
  );
  await incident(run, 'outcome_unknown');
  expect(crm.calls()).toHaveLength(1);
});

test("kill -9 while a hook's write is out is logged and counted, and is no incident", async () => {
  const more = {
    ...yaml('p', [review]),
    'server.yaml': { on: { 'run.ended': { call: 'bank.pay', with: { amount: 1 } } } },
  };
  const { bank, api, logs, run, read } = await afterCrash({}, { when: whileBankWorks, more });
  await expect
    .poll(async () => (await api.send('GET', '/metrics')).text)
    .toContain('signoff_hook_outcomes_unknown_total{event="run.ended"} 1');
  expect([bank.paid(), (await read(run)).status, logs.join()]).toEqual([
    [1],
    'success',
    expect.stringContaining('outcome_unknown'),
  ]);
});
