import { beforeEach, describe, expect, test } from 'vitest';
import { openBank } from '../support/bank.js';
import { SECOND } from '../support/clock.js';
import { AMOUNT, company, drawn, filesWith, PAY, yaml } from '../support/company.js';
import { writeFiles } from '../support/files.js';
import { approve, ask, endpointOf, join, OLD, project, restOf } from '../support/projects.js';

const review = approve('review', { by: { user: 'mia' } });
const entry = (id, steps, more) => ({ id, parameters: { amount: { type: 'number' } }, steps, ...more });
const LOOK = { id: 'look', call: 'bank.balance' };
const slow = await openBank();
const filesFor = (name) => ({
  'projects/a.yaml': project(
    'a',
    [
      entry('approved', [review, PAY]),
      entry('undecided', [PAY]),
      entry('looksFirst', [review, LOOK, PAY]),
      entry('looksLast', [review, PAY, LOOK]),
      entry('batch', [review, { ...PAY, each: [1, 2, 3], with: { amount: '= item' } }]),
      entry('template', [{ ...PAY, with: { amount: '{{ input.amount }}' } }]),
      entry('renamed', [review, { ...PAY, call: `${name}.pay`, catch: 'end' }]),
      entry('paysFirst', [PAY, ask('why'), { id: 'stop', fail: { message: 'No.' } }]),
      entry('reads', [LOOK, PAY]),
      entry('confirmed', [approve('sure'), LOOK, PAY]),
      entry('asked', [{ id: 'both', parallel: { a: [review], b: [ask('why')] } }, PAY]),
      entry('slow', [{ ...PAY, call: 'slow.pay' }], { timeout: 'PT10S' }),
    ],
    { version: name === 'old' ? '1.0.0' : '1.0.1' },
  ),
  ...yaml('hanging', [{ ...PAY, call: 'slow.pay' }], AMOUNT),
  ...yaml('hangingMore', [{ ...PAY, call: 'wide.pay' }], AMOUNT),
  ...yaml('pause', [{ id: 'pause', wait: 'PT0S' }, PAY]),
  ...drawn(
    'empty',
    'start > pay > end',
    {},
    { steps: { pay: { call: 'bank.pay', with: { amount: '= order.total', to: 'x' } } } },
  ),
});
const connectionsFor = (name) => ({
  [name]: {},
  slow: { url: slow.url, maxConcurrent: 2 },
  wide: { url: slow.url, maxConcurrent: 120 },
});
const firm = await company(filesFor('old'), { connections: connectionsFor('old') });
const { bank } = firm;
const sam = await firm.api.account('sam', { projects: ['a'] });
const rest = restOf(sam, 'a');
const agree = ({ pendingInput }) =>
  firm.call('run_process', { taskId: pendingInput.taskId, userId: 'mia', approvalStatus: 'agreed' });
beforeEach(() => {
  bank.reset();
  slow.reset();
});

describe('a write of an entrypoint that fails', () => {
  test('after a decision is an incident, and is made by a retry', async () => {
    bank.script.push({ declines: 400 });
    const run = await rest.begin('approved', { amount: 100 });
    await agree(run);
    await rest.until(run, 'incident');
    await firm.call('retry_run', { processInstanceId: run.processInstanceId });
    await rest.until(run, 'success');
    expect(firm.paid()).toEqual([100]);
  });

  test('so is a read that keeps the run from it, and none that follows it', async () => {
    bank.script.push({ declines: 503 });
    const run = await rest.begin('looksFirst', { amount: 100 });
    await agree(run);
    await rest.until(run, 'incident');
    await firm.call('retry_run', { processInstanceId: run.processInstanceId });
    await rest.until(run, 'success');
    bank.script.push({}, { declines: 503 });
    const later = await rest.begin('looksLast', { amount: 5 });
    await agree(later);
    await rest.until(later, 'failed');
    expect(firm.paid()).toEqual([100, 5]);
  });

  test('so is a batch whose answers outgrow the variables', async () => {
    bank.script.push(...Array(2).fill({ body: { id: 'x'.repeat(600_000) } }));
    const run = await rest.begin('batch');
    await agree(run);
    await rest.until(run, 'incident');
    expect([(await firm.read(run)).incidents[0].code, firm.paid()]).toEqual(['limit_exceeded', [1, 2]]);
  });

  test('before any ends the run', async () => {
    bank.script.push({ declines: 400 });
    expect(
      (await rest.until(await rest.begin('undecided', { amount: 100 }), 'failed')).effectsNotUndone,
    ).toBeUndefined();
  });

  test('because its connection has been renamed is an incident, whatever catches it', async () => {
    const run = await rest.begin('renamed', { amount: 100 });
    const configure = async (name, connections) => {
      writeFiles(firm.folder, filesWith(bank, filesFor(name), connections));
      await firm.reload();
    };
    await configure('new', connectionsFor('new'));
    await agree(run);
    await rest.until(run, 'incident');
    expect((await firm.read(run)).incidents[0].message).toContain('has no connection "old"');
    await configure('new', { ...connectionsFor('new'), old: {} });
    await firm.call('retry_run', { processInstanceId: run.processInstanceId });
    await rest.until(run, 'success');
    expect(firm.paid()).toEqual([100]);
  });
});

test('a required input that is null sends nothing, also where the body may be left out', async () => {
  for (const id of ['undecided', 'template']) await rest.until(await rest.begin(id, {}), 'failed');
  const { message } = await firm.incident(
    await firm.start('empty', { order: { sum: 5 } }),
    'invalid_arguments',
  );
  expect([message, bank.seen]).toEqual([expect.stringContaining('amount is required'), []]);
});

test('a run that fails lists its write for its caller', async () => {
  const { call } = await join(OLD, sam, endpointOf('a'), {
    answer: [{ action: 'accept', content: { why: 'So' } }],
  });
  expect(await call('paysFirst', { amount: 100 })).toMatchObject({
    status: 'failed',
    effectsNotUndone: [{ activityId: 'pay', outcome: 'done', writeId: bank.payments[0].key }],
  });
});

describe('a client that gives up', () => {
  /** Cancels a call while the bank holds its first request, and gives the run once the call has ended. */
  async function givingUp(tool, answer) {
    const release = bank.hold();
    const { raw } = await join(OLD, sam, endpointOf('a'), { answer });
    const patience = new AbortController();
    const calling = raw(tool, { amount: 100 }, { signal: patience.signal }).catch(() => {});
    await expect.poll(() => bank.seen.length).toBe(1);
    const run = await rest.newest();
    patience.abort();
    await calling;
    const events = async () =>
      (await firm.api.get(`/api/audit?runId=${run.runId}`)).data.map(({ type }) => type);
    await expect.poll(events).toContain('mcp.tool.answered');
    release();
    return run;
  }

  test.each([
    ['reads', undefined],
    ['confirmed', [{ action: 'accept', content: { approved: true } }]],
  ])('cancels a run in which nobody else has decided and nothing is written: %s', async (tool, answer) => {
    await rest.until(await givingUp(tool, answer), 'cancelled');
    expect(firm.paid()).toEqual([]);
  });

  test('leaves a run whose write has begun', async () => {
    await rest.until(await givingUp('undecided'), 'success');
  });

  test('leaves a run between an approval and its payment', async () => {
    // The caller has a form open beside the approval, so the call is still there when mia agrees.
    const { raw } = await join(OLD, sam, endpointOf('a'), { answer: () => new Promise(() => {}) });
    const patience = new AbortController();
    const calling = raw('asked', { amount: 100 }, { signal: patience.signal }).catch(() => {});
    await expect.poll(async () => (await rest.newest()).entrypointId).toBe('asked');
    const run = await rest.until(await rest.newest(), 'waiting_for_input');
    const taskOf = (step) => run.openTasks.find(({ activityId }) => activityId === step);
    await agree({ pendingInput: taskOf('review') });
    patience.abort();
    await calling;
    const events = async () =>
      (await firm.api.get(`/api/audit?runId=${run.runId}`)).data.map(({ type }) => type);
    await expect.poll(events).toContain('mcp.tool.answered');
    await rest.answer({ ...run, pendingInput: taskOf('why') }, { why: 'So' });
    await rest.until(run, 'success');
    expect(firm.paid()).toEqual([100]);
  });
});

describe('a connection that hangs', () => {
  const hang = (count) => {
    const releases = Array.from({ length: count }, () => slow.hold());
    return () => {
      for (const release of releases) release();
    };
  };

  test('is sent no more than maxConcurrent, and delays no other call and no timer', async () => {
    const release = hang(122);
    const runs = [];
    for (const [code, count] of [
      ['hangingMore', 120],
      ['hanging', 130],
    ])
      for (let index = 0; index < count; index++) runs.push(await firm.start(code, { amount: 1 }));
    await expect.poll(() => slow.seen.length).toBe(122);
    await firm.until(await firm.start('pause', { amount: 100 }), 'success');
    expect([slow.seen.length, firm.paid()]).toEqual([122, [100]]);
    release();
    for (const run of runs) await firm.until(run, 'success');
    expect(slow.paid()).toHaveLength(250);
  });

  test('makes no entrypoint time out while it waits for a slot', async () => {
    const release = hang(2);
    for (const _ of [1, 2]) await firm.start('hanging', { amount: 1 });
    await expect.poll(() => slow.seen.length).toBe(2);
    const run = await rest.begin('slow', { amount: 100 });
    const timers = `select from signoff_jobs.job where state < 'completed' and data->>'run' = $1 and data->'signal'->>'type' = 'timer'`;
    const waitsForSlot = `select from signoff.runs where id = $1 and state::text like '%"waitsForSlot":true%'`;
    await expect.poll(() => firm.database.query(waitsForSlot, [run.processInstanceId])).toHaveLength(1);
    await firm.clock.advance(10 * SECOND);
    await expect.poll(() => firm.database.query(timers, [String(run.processInstanceId)])).toEqual([]);
    expect((await rest.get(`/runs/${run.runId}`)).status).toBe('running');
    release();
    await rest.until(run, 'success');
  });
});
