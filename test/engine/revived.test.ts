import { expect, test } from 'vitest';
import { and, boundary, calls, each, form, service, sub, user, xor } from '../support/model.js';
import { failure, start } from '../support/run.js';

const AMOUNT = form('id="amount" type="long"');
const fail = (run, operation) => {
  const { ticket } = run.effects.findLast((effect) => effect.operation === operation);
  return run.apply({ type: 'failure', ticket, code: 'connection_failed', message: 'Down.' });
};

test('an agreement on a branch that going back restores is checked against a later correction', async () => {
  const box = sub(['start2 > f', 'f > a > look > j', 'f > b > check > j', 'j > end2'], {
    f: and,
    j: and,
    look: service,
    check: service,
  });
  const run = await start(
    ['start > box > end', 'broken > log > end3'],
    { box, log: service, broken: boundary('box', '<errorEventDefinition/>') },
    {
      bind: { steps: { look: { call: 'read1' }, check: { call: 'read2' }, log: { call: 'read3' } } },
      variables: { amount: 80 },
    },
  );
  fail(fail(run.agree('a', 'b'), 'read1'), 'read3');
  expect(run.apply({ type: 'retry', userId: 'root', variables: { amount: 500 } }).open).toEqual(['a', 'b']);
});

test('the starter cannot change at a later item what was agreed at an earlier one', async () => {
  const box = sub(
    ['start2 > m > a > g ?approved > end2', 'g ?else > sam > m'],
    { m: xor, g: xor, sam: user('sam', AMOUNT) },
    each('items', { sequential: true }),
  );
  const bind = { assign: { sam: { starter: true } } };
  const run = await start('start > box > end', { box }, { bind, variables: { items: [1, 2], amount: 900 } });
  run.agree('a').refuse('a');
  expect(failure(() => run.submit('sam', { amount: 80 }))).toMatch(/^forbidden/);
});

test('a child run decides again when a refusing approver beside it changes its value', async () => {
  const run = await start(
    ['start > f', 'f > inner > j', 'f > a > g ?approved > m', 'g ?else > b > m', 'm > j > end'],
    { f: and, j: and, g: xor, m: xor, inner: calls('other'), a: user('a', AMOUNT) },
    { bind: { tasks: { b: { overrules: true } } }, variables: { amount: 50 } },
  );
  run.refuse('a', { variables: { amount: 80 } });
  expect(run.last.effects).toMatchObject([
    { type: 'cancel_child' },
    { type: 'start_child', variables: { amount: 80 } },
  ]);
});
