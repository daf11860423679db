import { beforeEach, describe, expect, test } from 'vitest';
import { AMOUNT, company, drawn, PAY, yaml } from '../support/company.js';
import { calls, form, user, xor } from '../support/model.js';
import { approve, ask } from '../support/projects.js';
import { chatModel } from '../support/stand-ins.js';

const review = approve('review', { by: { user: 'mia' } });
const check = approve('check', { by: { user: 'fay' } });
const passing = { with: { amount: '= input.amount' } };
const claim = ask('claim', { lines: { type: 'number', multiple: true, required: true } });
const more = [
  ask('more', { again: { type: 'boolean' } }),
  { id: 'loop', switch: [{ when: 'more.again', next: 'review' }, { next: 'end' }] },
];
const model = await chatModel((round) => (round === 0 ? [['bank_pay', { amount: 100 }]] : 'Paid.'));
const amountForm = { review: user('mia', form('id="amount" type="long"')), check: user('fay') };

const firm = await company(
  {
    ...yaml('yaml', [review, PAY, check]),
    ...drawn('bpmn', 'start > review > pay > check > end', amountForm),
    ...yaml('payout', [PAY]),
    ...yaml('child', [review, { id: 'out', process: 'payout', ...passing }, check]),
    ...yaml('middle', [{ id: 'out', process: 'payout', ...passing }]),
    ...drawn(
      'grandchild',
      'start > review > out > check > end',
      { ...amountForm, out: calls('middle') },
      { steps: {} },
    ),
    ...yaml('agent', [
      review,
      { id: 'agent', agent: { model: 'chat', prompt: 'Pay.', tools: ['bank.pay'] } },
      check,
    ]),
    ...yaml('repeat', [review, { ...PAY, repeat: true }, check]),
    ...yaml('repeating', [review, { ...PAY, call: 'repeating.pay' }, check]),
    ...yaml('put', [review, { ...PAY, call: 'bank.setLimit' }, check]),
    ...yaml('routed', [review, PAY, { ...check, refused: 'review' }]),
    ...yaml('noticed', [
      review,
      PAY,
      { ...check, refused: 'note', next: 'end' },
      { id: 'note', set: { seen: true }, next: 'review' },
    ]),
    ...yaml('chosen', [review, PAY, { ...check, optional: true, refused: 'review' }]),
    ...drawn('drawnRoute', ['start > m > review > pay > check > g ?approved > end', 'g ?else > m'], {
      ...amountForm,
      m: xor,
      g: xor,
    }),
    ...yaml(
      'looping',
      [{ ...review, refused: 'more' }, PAY, { ...check, optional: true, refused: 'more' }, ...more].map(
        (step) => (step.id === 'check' ? { ...step, next: 'more' } : step),
      ),
    ),
    ...yaml(
      'lines',
      [claim, review, { ...PAY, each: '= claim.lines', with: { amount: '= item' } }, check],
      {},
    ),
    ...yaml('flaky', [
      PAY,
      { id: 'look', call: 'bank.balance', catch: 'stop', next: 'end' },
      { id: 'stop', fail: { message: 'No balance' } },
    ]),
    ...yaml('retried', [{ id: 'out', process: 'flaky', ...passing, retry: 1 }], AMOUNT),
    ...yaml('corrected', [review, PAY, { id: 'look', call: 'bank.balance' }]),
  },
  { connections: { chat: model.connection, repeating: { repeat: true } } },
);
const { bank } = firm;
beforeEach(() => bank.reset());

async function paidOnce(code) {
  const run = await firm.start(code, { amount: 100 });
  await firm.agree(run, 'review', 'mia');
  await firm.task(run, 'check');
  return run;
}
const sendBack = (run, more) => firm.act(run, 'check', 'fay', more, 'sendback_process');

describe('the same input gets the earlier result with no call', () => {
  test.each(['yaml', 'bpmn', 'child', 'grandchild', 'agent'])('after going back, twice: %s', async (code) => {
    const run = await paidOnce(code);
    for (const tool of ['sendback_process', 'sendback_process']) {
      expect((await firm.act(run, 'check', 'fay', {}, tool)).effectsNotUndone).toHaveLength(1);
      await firm.agree(run, 'review', 'mia');
    }
    await firm.agree(run, 'check', 'fay');
    const { variables } = await firm.until(run, 'success');
    expect(firm.paid()).toEqual([100]);
    expect(JSON.stringify(code === 'agent' ? model.told() : variables)).toContain('PAY-1');
  });

  test.each(['routed', 'noticed', 'chosen', 'drawnRoute'])("after a refusal's route: %s", async (code) => {
    const run = await paidOnce(code);
    await firm.refuse(run, 'check', 'fay');
    await firm.agree(run, 'review', 'mia');
    await firm.agree(run, 'check', 'fay');
    await firm.until(run, 'success');
    expect(firm.paid()).toEqual([100]);
  });

  test('after a reject', async () => {
    const run = await paidOnce('yaml');
    await firm.act(run, 'check', 'fay', {}, 'reject_process');
    await firm.act(run, 'signoff:resubmit', 'sam');
    await firm.agree(run, 'review', 'mia');
    await firm.task(run, 'check');
    expect(firm.paid()).toEqual([100]);
  });

  test('when a child run is retried', async () => {
    bank.script.push({}, { declines: 404 });
    await firm.clock.skipWaits(firm.until(await firm.start('retried', { amount: 100 }), 'success'));
    expect([firm.paid(), bank.seen.length]).toEqual([[100], 3]);
  });

  test('at whichever item it has moved to, and an item that is new is paid', async () => {
    const run = await firm.start('lines');
    for (const lines of [
      [10, 20, 20],
      [20, 10, 20, 40],
      [5, 40, 20, 20, 10],
    ]) {
      await firm.act(run, 'claim', 'sam', { variables: { lines } });
      await firm.agree(run, 'review', 'mia');
      await sendBack(run, { targetActivityId: 'claim' });
    }
    expect(firm.paid()).toEqual([10, 20, 20, 40, 5]);
  });
});

describe('other input is the incident already_done', () => {
  const changed = async (code) => {
    const run = await paidOnce(code);
    await sendBack(run);
    await firm.agree(run, 'review', 'mia', { variables: { amount: 250 } });
    return [run, await firm.incident(run, 'already_done')];
  };

  test.each(['bpmn', 'grandchild'])('and done goes on with the earlier call: %s', async (code) => {
    const [run, incident] = await changed(code);
    await firm.settle(incident, 'done');
    await sendBack(run);
    await firm.agree(run, 'review', 'mia');
    await firm.task(run, 'check');
    expect(firm.paid()).toEqual([100]);
  });

  test('and not_done makes this one as well, under another key, and both are listed', async () => {
    const [run, incident] = await changed('bpmn');
    await firm.settle(incident, 'not_done');
    const { effectsNotUndone } = await firm.refuse(run, 'check', 'fay');
    expect(firm.paid()).toEqual([100, 250]);
    expect(effectsNotUndone.map(({ writeId }) => writeId)).toEqual([
      ...new Set(bank.payments.map(({ key }) => key)),
    ]);
  });

  test('for a new item, if one that was paid has left the list, wherever that stood', async () => {
    const run = await firm.start('lines');
    for (const lines of [
      [1, 2],
      [2, 7],
    ]) {
      if (firm.paid().length > 0) await sendBack(run, { targetActivityId: 'claim' });
      await firm.act(run, 'claim', 'sam', { variables: { lines } });
      await firm.agree(run, 'review', 'mia');
      if (lines[0] === 1) await firm.task(run, 'check');
    }
    expect(await firm.incident(run, 'already_done')).toMatchObject({
      writeId: bank.payments[0].key,
      message: expect.stringContaining('{"amount":7}'),
    });
    expect(firm.paid()).toEqual([1, 2]);
  });

  test('also after retry_run has corrected the amount', async () => {
    bank.script.push({}, { declines: 404 });
    const run = await firm.start('corrected', { amount: 100 });
    await firm.agree(run, 'review', 'mia');
    const { processInstanceId } = await firm.incident(run, 'connection_failed');
    await firm.call('retry_run', { processInstanceId, variables: { amount: 250 } });
    await firm.agree(run, 'review', 'mia');
    await firm.incident(run, 'already_done');
    expect(firm.paid()).toEqual([100]);
  });
});

describe('the call is made again, under a new key', () => {
  const keys = () => new Set(bank.payments.map(({ key }) => key)).size;

  test.each(['repeat', 'repeating', 'put'])('where the model says so: %s', async (code) => {
    const run = await paidOnce(code);
    await sendBack(run);
    await firm.agree(run, 'review', 'mia');
    await firm.task(run, 'check');
    expect([firm.paid(), keys()]).toEqual([[100, 100], 2]);
  });

  test('in any other loop, also if a pass had a refusal that did not bring the run round over it', async () => {
    const run = await paidOnce('looping');
    const again = () => firm.act(run, 'more', 'sam', { variables: { again: true } });
    await firm.refuse(run, 'check', 'fay');
    await again();
    await firm.agree(run, 'review', 'mia');
    await firm.agree(run, 'check', 'fay');
    await again();
    await firm.refuse(run, 'review', 'mia');
    await again();
    await firm.agree(run, 'review', 'mia');
    await firm.task(run, 'check');
    expect([firm.paid(), keys()]).toEqual([[100, 100, 100], 3]);
  });
});
