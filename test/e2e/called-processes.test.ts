import { expect, test } from 'vitest';
import { bpmn, calls, role, service, unassigned, user } from '../support/model.js';
import { BOSS, PAY, serveWithBank } from '../support/payments.js';
import { project } from '../support/projects.js';
import { run } from '../support/server.js';

const CONFIRM = { id: 'sure', approve: { title: 'Sure?' } };
const calling = (process) => ({ id: 'out', process });
const yaml = (processes) =>
  Object.fromEntries(
    Object.entries(processes).map(([code, steps]) => [`processes/${code}.yaml`, { code, steps }]),
  );
const outcomeOf = (answer) => answer.error?.code ?? 'started';
const SHUT = 'forbidden';

test('a called process is shut exactly where a direct start would skip a decision', async () => {
  const diagram = (path, nodes) => (code) => ({
    [`processes/${code}.bpmn`]: bpmn(path, { ship: service, ...nodes }, code),
  });
  const steps =
    (...list) =>
    (code) =>
      yaml({ [code]: list });
  const AFTER = (out) => [BOSS, out];
  const rows = {
    pays: [AFTER, steps(PAY), SHUT],
    reads: [AFTER, steps({ id: 'read', call: 'bank.balance' }), 'started'],
    'writes harmlessly': [AFTER, steps({ ...PAY, harmless: true }), 'started'],
    'has its own approval': [AFTER, steps(BOSS, PAY), 'started'],
    'can skip its own approval': [AFTER, steps({ ...BOSS, if: 'run.depth > 0' }, PAY), SHUT],
    'has only a confirmation': [AFTER, steps(CONFIRM, PAY), SHUT],
    'opens an external task': [AFTER, diagram('start > ship > end'), SHUT],
    'opens one after the request': [AFTER, diagram('start > ask > ship > end', { ask: unassigned }), SHUT],
    'opens one after a task of this starter': [
      AFTER,
      diagram('start > ask > ship > end', { ask: user('sam') }),
      SHUT,
    ],
    'opens one after a task of someone else': [AFTER, diagram('start > mia > ship > end'), 'started'],
    'opens one after a task of a role': [
      AFTER,
      diagram('start > ask > ship > end', { ask: role('finance') }),
      'started',
    ],
    'is called before the decision': [(out) => [out, BOSS], steps(PAY), 'started'],
    'is called after a confirmation': [(out) => [CONFIRM, out], steps(PAY), 'started'],
    'is called after a process that decides': [
      (out) => [{ id: 'first', process: 'review' }, out],
      steps(PAY),
      SHUT,
    ],
  };
  const entries = Object.entries(rows).map(([name, row], index) => [name, `callee${index}`, ...row]);
  const files = entries.map(([, code, caller, callee]) => ({
    ...yaml({ [`${code}-caller`]: caller(calling(code)) }),
    ...callee(code),
  }));
  const { sam } = await serveWithBank(Object.assign(yaml({ review: [BOSS] }), ...files));
  const outcomes = [];
  for (const [name, code] of entries) outcomes.push([name, outcomeOf(await sam.start(code))]);
  expect(outcomes).toEqual(entries.map(([name, , , , expected]) => [name, expected]));
});

test('a process is shut at any depth below the decision, and the error names the outermost caller', async () => {
  const { sam, paid } = await serveWithBank(
    yaml({ expense: [BOSS, calling('middle')], middle: [calling('payout')], payout: [PAY] }),
  );
  for (const code of ['middle', 'payout'])
    expect((await sam.start(code)).error.message).toContain('Start the process "expense". ');
  expect(paid()).toBe(0);
});

test('a process that only calls itself after a decision can be started', async () => {
  const { sam } = await serveWithBank(
    yaml({ again: [PAY, BOSS, calling('again')], outer: [calling('again')] }),
  );
  expect(outcomeOf(await sam.start('again'))).toBe('started');
});

test('a process is shut from when its caller is deployed until that is unpublished', async () => {
  const { api, sam, paid, ended } = await serveWithBank(yaml({ payout: [PAY] }));
  await ended(await sam.start('payout'));
  await api.deploy(bpmn('start > mia > out > end', { out: calls('payout') }, 'expense'));
  expect([outcomeOf(await sam.start('payout')), paid()]).toEqual([SHUT, 1]);
  await api.send('DELETE', '/api/processes/expense');
  await ended(await sam.start('payout'));
  expect(paid()).toBe(2);
});

test('a process that a release calls through a pinned version stays shut', async () => {
  const { sam, write } = await serveWithBank({
    ...yaml({ expense: [BOSS, calling('payout')], payout: [PAY] }),
    'projects/p.yaml': project('p', [{ id: 'claim', steps: [calling('expense')] }]),
  });
  await write(yaml({ expense: [BOSS] }));
  expect((await sam.start('payout')).error.message).toContain(
    'Start the entrypoint "claim" of the project "p". ',
  );
});

test('a process opens when a reload makes its connection harmless', async () => {
  const { sam, write, bank } = await serveWithBank(
    yaml({ expense: [BOSS, calling('payout')], payout: [PAY] }),
  );
  expect(outcomeOf(await sam.start('payout'))).toBe(SHUT);
  await write({
    'connections.yaml': {
      connections: { bank: { openapi: './apis/bank.yaml', url: bank.url, harmless: true } },
    },
  });
  expect(outcomeOf(await sam.start('payout'))).toBe('started');
});

const related = (version, id, more) => ({
  'projects/front.yaml': project(
    'front',
    [{ id: 'claim', steps: [BOSS, { id: 'out', call: `back.${id}` }] }],
    { version, related: { back: 'back' } },
  ),
  'projects/back.yaml': project('back', [{ id, steps: [PAY], ...more }], {
    version,
    related: { front: 'front' },
  }),
});

test('an entrypoint that a related project calls after a decision runs only by that call, until it is startable', async () => {
  const { sam, callerOf, write, warned, paid, miaAgrees, ended } = await serveWithBank(
    related('1.0.0', 'payout'),
  );
  for (const target of ['latest', '1.0.0', 'draft'])
    expect(outcomeOf(await sam.enter('back', target, 'payout'))).toBe(SHUT);
  const [tool] = (await (await callerOf({ projects: ['back'] })).on('back')).tools;
  expect([tool.description, paid()]).toEqual([
    'Do not call this tool. "payout" is called after an approval, and cannot be started directly. Start the workflow ' +
      'that calls it, which this key may not use. Its author can allow a direct start with startable: true. payout',
    0,
  ]);
  const claim = await sam.rest('front').begin('claim');
  await miaAgrees();
  await ended(claim);
  await write(related('1.0.0', 'payout', { startable: true }));
  expect([(await sam.enter('back', 'latest', 'payout')).status, paid(), warned()]).toEqual([
    'success',
    2,
    [],
  ]);
});

test('a called entrypoint stays shut under the name that it had in an earlier release', async () => {
  const { sam, write, paid } = await serveWithBank(related('1.0.0', 'payout'));
  await write(related('2.0.0', 'transfer'));
  expect([outcomeOf(await sam.enter('back', '1.0.0', 'payout')), paid()]).toEqual([SHUT, 0]);
});

test('signoff test runs a called process directly', async () => {
  const { folder, paid } = await serveWithBank({
    ...yaml({ expense: [BOSS, calling('payout')], payout: [PAY] }),
    'tests/payout.yaml': {
      tests: [
        {
          name: 'It pays',
          process: 'payout',
          starter: 'sam',
          calls: [{ call: 'bank.pay', result: {} }],
          expect: { status: 'success', path: ['pay'] },
        },
      ],
    },
  });
  const command = run(['test', '--config', folder]);
  expect([await command.exited, command.output, paid()]).toEqual([0, expect.stringContaining('1 passed'), 0]);
});
