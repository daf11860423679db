import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commandLine } from '../support/command-line.js';
import { actorsOn, company, PAY, yaml } from '../support/company.js';
import { restored } from '../support/earlier-data.js';
import { folderOf } from '../support/files.js';
import { approve } from '../support/projects.js';
import { ADMIN_KEY, newStore, run, serve } from '../support/server.js';

const review = approve('review', { by: { user: 'mia' } });
const original = await company({
  ...yaml('plain', [review, PAY]),
  ...yaml('keyed', [review, { ...PAY, call: 'bank.payKeyed' }]),
  ...yaml('payout', [PAY]),
  ...yaml('parent', [review, { id: 'out', process: 'payout', with: { amount: '= input.amount' } }]),
  ...yaml('starts', [
    review,
    {
      id: 'out',
      call: 'startProcess',
      with: { processCode: 'alone', appInstanceId: 'a', variables: { amount: 1 } },
    },
  ]),
  ...yaml('alone', [PAY]),
  ...yaml('lines', [review, { ...PAY, each: [1, 2], with: { amount: '= item' } }]),
});
const { bank, folder, store } = original;
const runs = {};
for (const code of ['plain', 'keyed', 'parent', 'lines'])
  runs[code] = await original.start(code, { amount: 100 });
const starting = await original.start('starts', { amount: 100 });
const file = join(folderOf(), 'all.backup');
await run(['backup', file, '--data', store.data], store).exited;

// Three of the runs continue after the backup. One of them gets other ids then than it will after the restore.
await original.act(runs.plain, 'review', 'mia', { toUserId: 'fay' }, 'delegate_task');
const keys = {};
for (const [code, userId] of [
  ['plain', 'fay'],
  ['keyed', 'mia'],
  ['parent', 'mia'],
]) {
  await original.agree(runs[code], 'review', userId);
  await original.until(runs[code], 'success');
  keys[code] = bank.payments.at(-1).key;
}

async function restore(...flags) {
  const target = await newStore();
  const command = run(['restore', file, '--data', target.data, ...flags], target);
  await command.exited;
  const server = await serve(folder, { store: target });
  bank.reset();
  return { ...server, output: command.output, ...(await actorsOn(server.api)) };
}

test('the writes of a restored run are first unknown, unless they are idempotent, and keep their keys', async () => {
  const firm = await restore();
  expect(firm.output).toContain('5 unfinished runs may have gone on since the backup');
  for (const code of Object.keys(runs)) await firm.agree(runs[code], 'review', 'mia');
  for (const code of ['plain', 'parent']) {
    const incident = await firm.incident(runs[code], 'outcome_unknown');
    expect(incident.writeId).toBe(keys[code]);
    await firm.settle(incident, 'done');
  }
  await firm.until(runs.keyed, 'success');
  expect(bank.payments.map(({ key }) => key)).toEqual([keys.keyed]);

  // A step that had not made its first write had made no later one.
  const { processInstanceId } = await firm.incident(runs.lines, 'outcome_unknown');
  const signoff = commandLine(firm.url, ADMIN_KEY);
  expect((await signoff(`runs show ${processInstanceId}`)).out).toContain(
    `signoff runs writes ${processInstanceId}`,
  );
  expect((await signoff(`runs writes ${processInstanceId}`)).out).toMatch(
    /pay +bank\.pay +unknown .*\{"amount":1\}/,
  );
  expect((await signoff(`runs retry ${processInstanceId} --outcome done --result`, '{')).err).toContain(
    'must be JSON',
  );
  expect((await signoff(`runs retry ${processInstanceId} --outcome not_done`)).code).toBe(0);
  for (const one of Object.values(runs)) await firm.until(one, 'success');
  expect(bank.paid()).toEqual([100, 1, 2]);
});

test('a restored run does not start a run again, and if it is refused it lists what it may have written', async () => {
  const firm = await restore();
  await firm.agree(starting, 'review', 'mia');
  await firm.incident(starting, 'outcome_unknown');
  expect(await firm.refuse(runs.plain, 'review', 'mia')).toMatchObject({
    status: 'refused',
    effectsNotUndone: [{ activityId: 'pay', outcome: 'unknown' }],
  });
  expect(bank.paid()).toEqual([]);
});

test('--no-hold-writes lets them write at once', async () => {
  const firm = await restore('--no-hold-writes');
  await firm.agree(runs.plain, 'review', 'mia');
  await firm.until(runs.plain, 'success');
  expect([firm.output.includes('unfinished'), bank.payments]).toEqual([
    false,
    [{ amount: 100, key: keys.plain }],
  ]);
});

test('no write that format 1 had made, or may have made, is made again', async () => {
  const { store: old, runs: stored, keys: sent } = await restored('writes-format-1');
  const firm = await company({}, { store: old, apply: false });
  for (const name of ['inFlight', 'inChild', 'timedOut']) {
    const incident = await firm.incident(stored[name], 'outcome_unknown');
    expect([name, incident.writeId]).toEqual([name, sent[name]]);
    await firm.settle(incident, 'done');
    await firm.task(stored[name], 'check');
  }
  for (const name of ['paid', 'paidInChild'])
    await firm.act(stored[name], 'check', 'fay', {}, 'sendback_process');
  for (const [name, code] of [
    ['paid', 'already_done'],
    ['paidInChild', 'already_done'],
    ['routedBack', 'already_done'],
    ['sentBack', 'outcome_unknown'],
  ]) {
    await firm.agree(stored[name], 'review', 'mia');
    await firm.settle(await firm.incident(stored[name], code), 'done');
    await firm.task(stored[name], 'check');
  }
  expect(firm.paid()).toEqual([]);

  await firm.agree(stored.waiting, 'review', 'mia');
  await firm.call('retry_run', { processInstanceId: stored.declined.processInstanceId });
  for (const name of ['waiting', 'declined']) await firm.task(stored[name], 'check');
  expect(firm.paid()).toHaveLength(2);
});
