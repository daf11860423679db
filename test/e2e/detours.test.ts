import { describe, expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import { AMOUNT, company, drawn, PAY, yaml } from '../support/company.js';
import { and, calls, catches, each, message, service, sub, user, xor } from '../support/model.js';
import { approve } from '../support/projects.js';

const number = { type: 'number' };
const review = approve('review', { by: { user: 'mia' }, title: 'Pay {{ claim.amount }}?' });
const boss = approve('review', { by: { user: 'mia' } });
const claim = { id: 'claim', ask: { title: 'How much?', fields: AMOUNT } };
const receipts = { ...approve('receipts', { by: { user: 'fay' } }), refused: 'claim' };
const round = { id: 'round', set: { count: '= if round = null then 1 else round.count + 1' } };
const payClaim = { ...PAY, with: { amount: '= claim.amount' } };
const paying = (amount) => ({ pay: { call: 'bank.pay', with: { amount } } });
const GRANTED = {
  parameters: { ...AMOUNT, extras: number },
  tasks: { mia: { fields: { granted: number } } },
  steps: paying('= if granted != null then granted else amount + (if extras = null then 0 else extras)'),
};
const byLine = (code, sequential) =>
  drawn(
    code,
    'start > lines > end',
    { lines: sub('start2 > mia > fay > pay > end2', { pay: service }, each('all', { sequential })) },
    { tasks: GRANTED.tasks, steps: paying('= if granted != null then granted else item') },
  );

const firm = await company({
  ...yaml('asking', [{ id: 'why', ask: { title: 'Why?' } }, boss], {}),
  ...yaml('caught', [{ id: 'ok', process: 'asking', catch: 'pay' }, PAY]),
  ...yaml('passing', [{ id: 'inner', process: 'asking' }], {}),
  ...yaml('timed', [
    { id: 'ok', process: 'passing', timeout: 'PT5M', catch: 'late' },
    { ...PAY, next: 'end' },
    { id: 'late', set: {} },
  ]),
  ...drawn(
    'computed',
    'start > lines > end',
    {
      lines: sub(
        ['start2 > copy > mia > g ?approved > pay > end2', 'g ?else > end3'],
        { copy: service, g: xor, pay: service },
        each('all'),
      ),
    },
    {
      tasks: { mia: { title: 'Pay {{ amount }}?' } },
      steps: { copy: { set: { amount: '= item' } }, ...paying('= amount') },
    },
  ),
  ...byLine('together', false),
  ...byLine('inTurn', true),
  ...drawn('told', 'start > mia > news > pay > end', { news: catches(message('news')) }, GRANTED),
  ...drawn('toldFirst', 'start > news > mia > pay > end', { news: catches(message('news')) }, GRANTED),
  ...drawn('prefilled', 'start > mia > fay > end', {}, { tasks: GRANTED.tasks, steps: {} }),
  ...drawn(
    'confirmed',
    'start > mia > own > pay > end',
    {},
    {
      ...GRANTED,
      assign: { own: { starter: true } },
      tasks: { ...GRANTED.tasks, own: { fields: { amount: number } } },
    },
  ),
  ...drawn('details', 'start > own > end', {}, { steps: {}, assign: { own: { starter: true } } }),
  ...drawn('delegating', 'start > mia > inner > pay > end', { inner: calls('details') }, GRANTED),
  ...drawn(
    'beside',
    ['start > f', 'f > mia > j', 'f > own > j', 'j > pay > end'],
    { f: and, j: and },
    {
      ...GRANTED,
      assign: { own: { starter: true } },
      tasks: { mia: { title: 'Pay {{ amount }} and {{ extras }}?' }, own: { fields: { extras: number } } },
    },
  ),
  ...drawn(
    'recomputed',
    ['start > f', 'f > mia > j', 'f > fay > raise > j', 'j > pay > end'],
    { f: and, j: and, raise: service },
    {
      tasks: { mia: { title: 'Pay {{ amount }}?' } },
      steps: { raise: { set: { amount: '= amount * 90' } }, ...paying('= amount') },
    },
  ),
  ...yaml('once', [claim, { ...review, if: 'review = null' }, receipts, payClaim], {}),
  ...yaml(
    'flagged',
    [
      claim,
      { id: 'route', switch: [{ when: 'seen.ok = true', next: 'receipts' }, { next: 'review' }] },
      review,
      { id: 'seen', set: { ok: true } },
      receipts,
      payClaim,
    ],
    {},
  ),
  ...yaml('onlyOnce', [claim, { ...review, if: 'review = null', refused: 'claim' }, payClaim], {}),
  ...yaml(
    'switched',
    [
      claim,
      { id: 'route', switch: [{ when: 'review = null', next: 'review' }, { next: 'pay' }] },
      { ...review, refused: 'route' },
      payClaim,
    ],
    {},
  ),
  ...yaml(
    'derived',
    [
      claim,
      { id: 'state', set: { isNew: '= review = null' } },
      { ...review, if: 'state.isNew', refused: 'claim' },
      payClaim,
    ],
    {},
  ),
  ...yaml(
    'escalated',
    [
      claim,
      { id: 'route', switch: [{ when: 'review = null', next: 'review' }, { next: 'second' }] },
      { ...review, refused: 'claim', next: 'pay' },
      approve('second', { by: { user: 'fay' } }),
      payClaim,
    ],
    {},
  ),
  ...yaml(
    'marked',
    [
      claim,
      { ...review, if: 'fix = null', refused: 'fix' },
      { ...payClaim, next: 'end' },
      { ...claim, id: 'fix', next: 'review' },
    ],
    {},
  ),
  ...yaml(
    'corrected',
    [
      claim,
      { ...review, if: '(if fix.amount = null then claim.amount else fix.amount) > 50', refused: 'fix' },
      { ...PAY, with: { amount: '= fix.amount' }, next: 'end' },
      { ...claim, id: 'fix', next: 'review' },
    ],
    {},
  ),
  ...yaml('counted', [claim, round, { ...review, if: 'round.count = 1', refused: 'claim' }, payClaim], {}),
  ...yaml('countedOnce', [claim, round, { ...review, if: 'round.count = 1' }, receipts, payClaim], {}),
  ...yaml(
    'computedLimit',
    [
      claim,
      { id: 'size', set: { isLarge: '= claim.amount > 50' } },
      { ...review, if: 'size.isLarge', refused: 'claim' },
      payClaim,
    ],
    {},
  ),
  ...yaml(
    'selfConfirmed',
    [
      claim,
      { id: 'route', switch: [{ when: 'review = null', next: 'review' }, { next: 'sure' }] },
      { ...review, refused: 'claim', next: 'pay' },
      approve('sure', {}),
      payClaim,
    ],
    {},
  ),
  ...yaml('again', [
    boss,
    PAY,
    { id: 'more', ask: { fields: { again: { type: 'boolean' } } } },
    { id: 'route', switch: [{ when: 'more.again', next: 'pay' }, { next: 'end' }] },
  ]),
  ...yaml(
    'byItem',
    [
      claim,
      {
        id: 'lines',
        each: '= [10, claim.amount]',
        parallel: { only: [{ ...review, if: 'item > 50' }] },
        refused: 'claim',
      },
      payClaim,
    ],
    {},
  ),
  ...yaml('lowered', [claim, { ...review, if: 'claim.amount > 50', refused: 'claim' }, payClaim], {}),
  ...yaml('threshold', [claim, { ...review, if: 'claim.amount > 50' }, receipts, payClaim], {}),
  ...yaml('appealed', [
    { ...boss, each: '= [1, 2]', refused: 'appeal', next: 'pay' },
    approve('appeal', { by: { user: 'fay' } }),
    PAY,
  ]),
  ...yaml('payout', [approve('today', { by: { role: 'finance' }, allowSelf: true }), PAY]),
  ...yaml('expense', [boss, { id: 'out', process: 'payout', with: { amount: '= input.amount' } }]),
  ...drawn(
    'gross',
    'start > double > mia > pay > end',
    { double: service, mia: user('mia') },
    {
      tasks: { mia: { fields: { amount: number } } },
      steps: { double: { set: { gross: '= amount * 2' } }, ...paying('= gross') },
    },
  ),
});

/** What the bank is paid while some work is done. */
async function paidDuring(work) {
  const before = firm.paid().length;
  await work();
  return firm.paid().slice(before);
}

const codeOf = (answer) => answer.error?.code;

test('a child run that is cancelled before its decision opens counts as refused', async () => {
  const paid = await paidDuring(async () => {
    const run = await firm.start('caught', { amount: 100 });
    const { processInstanceId } = await firm.task(run, 'why');
    await firm.call('cancel_process', { processInstanceId, userId: 'sam' });
    expect((await firm.until(run, 'refused')).refusal).toEqual({ activityId: 'review' });
  });
  expect(paid).toEqual([]);
});

test("a cancelled grandchild's open decision counts as refused when the run above times out", async () => {
  const paid = await paidDuring(async () => {
    const run = await firm.start('timed', { amount: 100 });
    const { processInstanceId } = await firm.task(run, 'why');
    await firm.call('cancel_process', { processInstanceId, userId: 'sam' });
    await firm.incident(run, 'child_cancelled');
    await firm.clock.advance(5 * 60_000);
    expect((await firm.until(run, 'refused')).refusal).toEqual({ activityId: 'review' });
  });
  expect(paid).toEqual([]);
});

describe('each item of a repeated sub-process acts on its own values', () => {
  test('that it has computed', async () => {
    const paid = await paidDuring(async () => {
      const run = await firm.start('computed', { all: [10, 9000] });
      const [small, large] = run.openTasks;
      expect([small.title, large.title]).toEqual(['Pay 10?', 'Pay 9000?']);
      await firm.call('run_process', { taskId: small.taskId, userId: 'mia', approvalStatus: 'agreed' });
      await expect.poll(async () => (await firm.read(run)).waitingFor).toBeUndefined();
      await firm.call('run_process', { taskId: large.taskId, userId: 'mia', approvalStatus: 'refused' });
      await firm.until(run, 'refused');
    });
    expect(paid).toEqual([10]);
  });

  test.each(['together', 'inTurn'])('that a person has entered for it: %s', async (code) => {
    const paid = await paidDuring(async () => {
      const run = await firm.start(code, { all: [9000, 10] });
      await firm.agree(run, 'mia', 'mia', { variables: { granted: 8000 } });
      await firm.agree(run, 'fay', 'fay');
      await firm.agree(run, 'mia', 'mia');
      await firm.agree(run, 'fay', 'fay');
      await firm.until(run, 'success');
    });
    expect(paid.sort()).toEqual([10, 8000]);
  });
});

describe('what was left blank', () => {
  const tell = ({ processInstanceId }, variables) =>
    firm.call('send_message', { processInstanceId, userId: 'sam', name: 'news', variables });

  test.each([{ granted: 9000 }, { extras: 9000 }])(
    'cannot be filled by a message or the starter: %o',
    async (variables) => {
      const [told, confirmed] = [
        await firm.start('told', { amount: 100 }),
        await firm.start('confirmed', { amount: 100 }),
      ];
      await firm.agree(told, 'mia', 'mia');
      await firm.agree(confirmed, 'mia', 'mia');
      expect(codeOf(await tell(told, variables))).toBe('forbidden');
      expect(codeOf(await firm.act(confirmed, 'own', 'sam', { variables }))).toMatch(
        /forbidden|invalid_arguments/,
      );
      expect((await tell(told, { trackingNumber: 'A1' })).variables).toEqual({
        amount: 100,
        trackingNumber: 'A1',
      });
      await firm.until(told, 'success');
    },
  );

  test("cannot be filled ahead of an approver's form where parameters are declared, and is shown where they are not", async () => {
    expect(codeOf(await tell(await firm.start('toldFirst', { amount: 100 }), { granted: 9000 }))).toBe(
      'forbidden',
    );
    expect((await firm.start('prefilled', { granted: 9000 })).openTasks[0].values).toEqual({ granted: 9000 });
  });

  test('cannot be filled through a child run', async () => {
    const paid = await paidDuring(async () => {
      const run = await firm.start('delegating', { amount: 100 });
      await firm.agree(run, 'mia', 'mia');
      await firm.act(run, 'own', 'sam', { variables: { granted: 9000 } });
      await firm.until(run, 'success');
    });
    expect(paid).toEqual([100]);
  });

  test('asks again who had agreed to its being blank', async () => {
    const run = await firm.start('beside', { amount: 100 });
    await firm.agree(run, 'mia', 'mia');
    const { openTasks } = await firm.act(run, 'own', 'sam', { variables: { extras: 9000 } });
    expect(openTasks.map(({ title }) => title)).toEqual(['Pay 100 and 9000?']);
  });
});

test("whoever does the starter's task has only the starter's say", async () => {
  const run = await firm.start('confirmed', { amount: 100 });
  await firm.agree(run, 'mia', 'mia');
  await firm.act(run, 'own', 'sam', { toUserId: 'eve' }, 'delegate_task');
  expect(codeOf(await firm.act(run, 'own', 'eve', { variables: { amount: 9000 } }))).toBe('forbidden');
});

test('an open decision whose text changes is replaced', async () => {
  const run = await firm.start('recomputed', { amount: 100 });
  const { taskId } = await firm.task(run, 'mia');
  await firm.agree(run, 'fay', 'fay');
  expect(codeOf(await firm.call('run_process', { taskId, userId: 'mia', approvalStatus: 'agreed' }))).toBe(
    'task_closed',
  );
  expect((await firm.task(run, 'mia')).title).toBe('Pay 9000?');
});

test.each([
  ['once', 9000, ['review']],
  ['flagged', 9000, ['review']],
  ['countedOnce', 9000, ['review']],
  ['once', 100, ['receipts']],
  ['threshold', 20, ['receipts']],
])(
  'a loop skips an approver for the new value, and not for their old answer: %s, %d',
  async (code, amount, open) => {
    const run = await firm.start(code);
    await firm.act(run, 'claim', 'sam', { variables: { amount: 100 } });
    await firm.agree(run, 'review', 'mia');
    await firm.refuse(run, 'receipts', 'fay');
    expect(openSteps(await firm.act(run, 'claim', 'sam', { variables: { amount } }))).toEqual(open);
  },
);

test('an approver who was asked about a new value, and sent it back, is not skipped for their old answer', async () => {
  const run = await firm.start('once');
  await firm.act(run, 'claim', 'sam', { variables: { amount: 100 } });
  await firm.agree(run, 'review', 'mia');
  await firm.refuse(run, 'receipts', 'fay');
  await firm.act(run, 'claim', 'sam', { variables: { amount: 9000 } });
  await firm.act(run, 'review', 'mia', {}, 'sendback_process');
  expect(openSteps(await firm.act(run, 'claim', 'sam', { variables: { amount: 9000 } }))).toEqual(['review']);
});

test.each([
  ['onlyOnce', 'refused', []],
  ['switched', 'refused', []],
  ['derived', 'refused', []],
  ['marked', 'refused', []],
  ['counted', 'refused', []],
  ['selfConfirmed', 'refused', []],
  ['corrected', 'success', [20]],
  ['computedLimit', 'success', [20]],
  ['byItem', 'success', [20]],
  ['escalated', 'success', [20]],
  ['lowered', 'success', [20]],
])(
  'a refusal stands again where a loop skips its step, unless the request has changed: %s',
  async (code, status, amounts) => {
    const paid = await paidDuring(async () => {
      let run = await firm.start(code);
      await firm.act(run, 'claim', 'sam', { variables: { amount: 100 } });
      run = await firm.refuse(run, 'review', 'mia');
      const [form] = openSteps(run);
      if (form) run = await firm.act(run, form, 'sam', { variables: { amount: 20 } });
      if (code === 'escalated') await firm.agree(run, 'second', 'fay');
      const ended = await firm.until(run, status);
      expect(ended.refusal?.by).toBe(status === 'refused' ? 'mia' : undefined);
    });
    expect(paid).toEqual(amounts);
  },
);

test('an appeal says that it also approves what was never asked', async () => {
  const { openTasks } = await firm.refuse(await firm.start('appealed', { amount: 100 }), 'review', 'mia');
  expect(openTasks[0].details).toContain('It also approves all that was still undecided in "review"');
});

test('a step that the starter may decide does not protect a called process', async () => {
  expect(codeOf(await firm.start('payout', { amount: 100 }))).toBe('forbidden');
});

test('deploying warns of a value that is computed before its source can be corrected', () => {
  expect(firm.config.warnings.map(({ message }) => message)).toContainEqual(
    expect.stringContaining('computes "gross" from "amount", which "mia" can change afterwards'),
  );
});

test('deploying warns of a write that a loop can repeat on one approval, and of no other', () => {
  const warned = firm.config.warnings.filter(({ message }) => message.includes('could cover several writes'));
  expect(warned.map(({ file }) => file)).toEqual([expect.stringContaining('again.yaml')]);
});
