import { beforeEach, describe, expect, test } from 'vitest';
import { SECOND } from '../support/clock.js';
import { AMOUNT, company, drawn, PAY, yaml } from '../support/company.js';
import { and, boundary, error, terminate, timer } from '../support/model.js';
import { approve, ask, endpointOf, join, OLD, project, restOf } from '../support/projects.js';
import { chatModel, mcpServer, never } from '../support/stand-ins.js';

const review = approve('review', { by: { user: 'mia' } });
const told = { ...ask('told', {}), next: 'end' };
const caught = (pay) => [{ ...PAY, retry: 2, catch: 'told', next: 'end', ...pay }, told];
const inputSchema = { type: 'object', properties: { amount: { type: 'number' } } };
const tools = [
  { name: 'refund', inputSchema },
  { name: 'again', inputSchema, annotations: { idempotentHint: true } },
  { name: 'look', inputSchema, annotations: { readOnlyHint: true } },
];
const crm = await mcpServer(tools, (_, { amount }, { id, response }) => {
  if (amount < 0) {
    const error = { code: amount, message: 'Oops' };
    response.writeHead(200, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify({ jsonrpc: '2.0', id, error }));
    return never();
  }
  if (amount === 13) response.destroy();
  return { isError: true, content: [{ type: 'text', text: 'No such order' }] };
});
const model = await chatModel((round) => (round === 0 ? [['bank_pay', { amount: 5 }]] : 'Paid.'));

const firm = await company(
  {
    ...yaml('caught', caught()),
    ...yaml('hasty', caught({ call: 'hasty.pay' })),
    ...yaml('nowhere', caught({ call: 'nowhere.pay', retry: 0 })),
    ...yaml('timed', caught({ timeout: 'PT10S' })),
    ...yaml('keyed', caught({ call: 'bank.payKeyed', retry: 1 })),
    ...yaml('stated', caught({ idempotent: true, retry: 1 })),
    ...yaml('failsWith', caught({ failsWith: [500], retry: 0 })),
    ...yaml('strict', caught({ call: 'strict.pay', retry: 0 })),
    ...yaml('harmless', caught({ harmless: true, retry: 1 })),
    ...Object.assign({}, ...tools.map(({ name }) => yaml(name, caught({ call: `crm.${name}`, retry: 1 })))),
    ...yaml('reading', [PAY, { id: 'receipt', set: { id: '= pay.id' } }]),
    ...yaml('both', [{ id: 'both', parallel: { a: [PAY], b: [{ ...PAY, id: 'other' }] } }]),
    ...yaml('beside', [
      review,
      { id: 'both', parallel: { a: [PAY], b: [approve('check', { by: { user: 'fay' } })] } },
    ]),
    ...yaml('inner', [PAY]),
    ...yaml('outer', [
      {
        id: 'out',
        process: 'inner',
        with: { amount: '= input.amount' },
        retry: 1,
        catch: 'told',
        next: 'end',
      },
      told,
    ]),
    ...yaml('outerTimed', [
      {
        id: 'out',
        process: 'waits',
        with: { amount: '= input.amount' },
        timeout: 'PT10S',
        catch: 'told',
        next: 'end',
      },
      told,
    ]),
    ...yaml('waits', [PAY, { id: 'rest', wait: 'P1D' }]),
    ...yaml('agent', [{ id: 'agent', agent: { model: 'chat', prompt: 'Pay.', tools: ['bank.pay'] } }]),
    ...drawn('bounded', ['start > pay > end', 'late > mia > end2', 'broken > fay > end3'], {
      late: boundary('pay', timer('PT10S')),
      broken: boundary('pay', error()),
    }),
    ...drawn('ended', ['start > f', 'f > pay > end', 'f > mia > stop'], { f: and, stop: terminate }),
    'projects/a.yaml': project('a', [
      { id: 'pay', parameters: AMOUNT, steps: [PAY], output: { id: '= pay.id' } },
      {
        id: 'quick',
        parameters: AMOUNT,
        timeout: 'PT10S',
        steps: [PAY, { id: 'look', call: 'bank.balance' }],
      },
    ]),
    'tools/pay.yaml': { tools: [{ name: 'pay_now', operation: 'bank.pay' }] },
  },
  {
    connections: {
      hasty: { timeoutSeconds: 0.5 },
      strict: { failsWith: [500] },
      nowhere: { url: 'http://127.0.0.1:1' },
      crm: { mcp: crm.url },
      chat: model.connection,
    },
  },
);
const { bank, clock } = firm;
const start = (code) => firm.start(code, { amount: 100 });
const sent = (count = 1) => expect.poll(() => bank.seen.length).toBe(count);
/** Lets the step's time limit pass, but not the connection's, while the bank holds back its answer. */
async function timeOut() {
  await sent();
  await clock.advance(10 * SECOND);
}
const writesOf = async ({ processInstanceId }) =>
  (await firm.api.get(`/api/runs/${processInstanceId}/writes`)).data;
beforeEach(() => {
  bank.reset();
  crm.seen.length = 0;
});

describe('a write that may have acted is an incident, and neither retry nor catch applies', () => {
  test.each([
    ['a 504', 'caught', { status: 504 }],
    ['a 500', 'caught', { status: 500 }],
    ['a broken answer', 'caught', { hangsUp: true }],
    ['no answer in time', 'hasty', { until: new Promise(() => {}) }],
    ['a 502, under an error boundary', 'bounded', { status: 502 }],
  ])('%s', async (_, code, answer) => {
    bank.script.push(answer);
    const run = await start(code);
    const incident = await firm.incident(run, 'outcome_unknown');
    expect(incident).toMatchObject({
      activityId: 'pay',
      writeId: bank.payments[0].key,
      message: expect.stringContaining('do not repeat it'),
    });
    expect((await firm.call('retry_run', { processInstanceId: run.processInstanceId })).error.code).toBe(
      'invalid_arguments',
    );
    expect((await firm.settle(run, 'done')).status).toBe('success');
    expect([firm.paid(), await writesOf(run)]).toMatchObject([
      [100],
      [{ outcome: 'done', settledBy: 'admin', input: { amount: 100 } }],
    ]);
  });

  test('not_done calls again under the same key', async () => {
    bank.script.push({ declines: 502 });
    const run = await start('caught');
    await firm.settle(await firm.incident(run, 'outcome_unknown'), 'not_done');
    await firm.until(run, 'success');
    expect([firm.paid(), new Set(bank.seen.map(({ headers }) => headers['idempotency-key'])).size]).toEqual([
      [100],
      1,
    ]);
  });

  test('done takes the result that later steps read', async () => {
    bank.script.push({ status: 504 });
    const incident = await firm.incident(await start('reading'), 'outcome_unknown');
    expect((await firm.settle(incident, 'done')).error.message).toMatch(
      /^result is needed, since "receipt" reads it/,
    );
    expect((await firm.settle(incident, 'done', { result: { id: 'X' } })).variables.receipt).toEqual({
      id: 'X',
    });
  });

  test('of several, one is settled at a time', async () => {
    bank.script.push({ status: 504 }, { status: 504 });
    const run = await start('both');
    await expect.poll(async () => (await firm.read(run)).incidents?.length).toBe(2);
    const { writeIds } = (await firm.settle(run, 'done')).error;
    expect((await firm.settle(run, 'done', { writeId: writeIds[0] })).incidents).toMatchObject([
      { writeId: writeIds[1] },
    ]);
    expect((await firm.settle(run, 'done')).status).toBe('success');
  });

  test("an agent's model is not told to try again", async () => {
    bank.script.push({ status: 504 });
    const run = await start('agent');
    await firm.settle(await firm.incident(run, 'outcome_unknown'), 'done', { result: { id: 'X' } });
    await firm.until(run, 'success');
    expect([firm.paid(), model.told()]).toEqual([[5], ['{"id":"X"}']]);
  });
});

describe('a write that did nothing is a failure', () => {
  test.each([
    ['a 4xx and a 503 are retried', 'caught', [{ declines: 429 }, { declines: 503 }, { declines: 400 }], 3],
    ['it was never sent', 'nowhere', [], 0],
    ['its step says so of the status', 'failsWith', [{ declines: 500 }], 1],
    ['its connection says so', 'strict', [{ declines: 500 }], 1],
    ['it is harmless', 'harmless', [{ declines: 504 }, { declines: 504 }], 2],
  ])('%s', async (_, code, script, requests) => {
    bank.script.push(...script);
    await clock.skipWaits(firm.task(await start(code), 'told'));
    expect([bank.seen.length, firm.paid()]).toEqual([requests, []]);
  });

  test.each([
    ['refund', 1],
    ['again', 2],
    ['look', 2],
  ])('the error of the MCP tool %s is caught, after %d calls', async (code, calls) => {
    await clock.skipWaits(firm.task(await start(code), 'told'));
    expect(crm.calls()).toHaveLength(calls);
  });

  test.each([-32602, -32603])('the JSON-RPC error %d may follow the work', async (amount) => {
    await firm.incident(await firm.start('refund', { amount }), 'outcome_unknown');
    expect(crm.calls()).toHaveLength(1);
  });

  test('an MCP tool that breaks off has an unknown outcome, unless it only reads', async () => {
    await firm.incident(await firm.start('refund', { amount: 13 }), 'outcome_unknown');
    await clock.skipWaits(firm.task(await firm.start('look', { amount: 13 }), 'told'));
    expect(crm.calls().map(({ json }) => json.params.name)).toEqual(['refund', 'look', 'look']);
  });
});

describe('an idempotent write is tried again under its key', () => {
  test.each(['keyed', 'stated'])('%s', async (code) => {
    bank.script.push({ status: 504 });
    await clock.skipWaits(firm.until(await start(code), 'success'));
    expect(bank.payments.map(({ key }) => key)).toEqual([bank.payments[0].key, bank.payments[0].key]);
  });

  test('and stays unknown if that attempt fails, since the first may have acted', async () => {
    bank.script.push({ status: 504 }, { declines: 409 });
    expect(await clock.skipWaits(firm.incident(await start('keyed'), 'outcome_unknown'))).toMatchObject({
      activityId: 'pay',
    });
  });
});

describe('nothing moves a run past a write that is out', () => {
  test.each(['timed', 'bounded'])(
    'its own time running out is an incident that the late answer settles: %s',
    async (code) => {
      const release = bank.hold();
      const run = await start(code);
      await timeOut();
      await firm.incident(run, 'outcome_unknown');
      release();
      expect([(await firm.until(run, 'success')).openTasks, firm.paid()]).toEqual([[], [100]]);
    },
  );

  test('nor can an administrator, whose word the answer could contradict', async () => {
    const release = bank.hold();
    const run = await start('timed');
    await timeOut();
    await firm.incident(run, 'outcome_unknown');
    for (const outcome of ['done', 'not_done'])
      expect((await firm.settle(run, outcome)).error.code).toBe('conflict');
    release();
    await firm.until(run, 'success');
    expect(firm.paid()).toEqual([100]);
  });

  test("an entrypoint's timeout is one too", async () => {
    const release = bank.hold();
    const rest = restOf(firm.api, 'a');
    const run = await rest.begin('quick', { amount: 100 }, { userId: 'sam' });
    await timeOut();
    expect((await rest.until(run, 'incident')).incidents).toMatchObject([{ code: 'outcome_unknown' }]);
    release();
    await rest.until(run, 'success');
  });

  test('going back and a terminate end are turned away until it is settled', async () => {
    const release = bank.hold({ status: 504 });
    const run = await start('beside');
    await firm.agree(run, 'review', 'mia');
    await sent();
    const back = async () => (await firm.act(run, 'check', 'fay', {}, 'sendback_process')).error?.code;
    expect(await back()).toBe('conflict');
    release();
    await firm.incident(run, 'outcome_unknown');
    expect(await back()).toBe('outcome_unknown');
    await firm.settle(run, 'done');
    expect(await back()).toBeUndefined();

    bank.script.push({ status: 504 });
    const ending = await start('ended');
    await firm.incident(ending, 'outcome_unknown');
    expect((await firm.agree(ending, 'mia', 'mia')).error.code).toBe('outcome_unknown');
  });

  test("a parent's timeout waits for its child's write", async () => {
    const release = bank.hold();
    const run = await start('outerTimed');
    await timeOut();
    const events = async () =>
      (await firm.api.get(`/api/audit?runId=${run.runId}`)).data.map(({ type }) => type);
    await expect.poll(events).toContain('write.holding');
    expect((await firm.read(run)).openTasks).toEqual([]);
    release();
    await firm.task(run, 'told');
    expect(firm.paid()).toEqual([100]);
  });

  test('a parent does not catch the cancelling of a child whose write is unknown', async () => {
    bank.script.push({ status: 504 });
    const run = await start('outer');
    const { processInstanceId } = await firm.incident(run, 'outcome_unknown');
    await firm.call('cancel_process', { processInstanceId, userId: 'sam' });
    expect((await firm.until(run, 'incident')).incidents).toMatchObject([
      { activityId: 'out', code: 'outcome_unknown' },
    ]);
    await firm.settle(run, 'done');
    await clock.skipWaits(firm.task(run, 'told'));
  });
});

describe('the result names the write', () => {
  test.each(['caught', 'outer'])(
    'when the run is cancelled while it is out, and records its late answer: %s',
    async (code) => {
      const release = bank.hold();
      const run = await start(code);
      await sent();
      const cancelled = await firm.call('cancel_process', {
        processInstanceId: run.processInstanceId,
        userId: 'sam',
      });
      expect(cancelled.effectsNotUndone).toMatchObject([
        { activityId: 'pay', outcome: 'unknown', effect: 'may have called bank.pay' },
      ]);
      release();
      await expect
        .poll(async () => (await firm.read(run)).effectsNotUndone)
        .toMatchObject([{ outcome: 'done', effect: 'called bank.pay' }]);
      const listed = await firm.call('get_process_instances_by_app', { appInstanceId: run.appInstanceId });
      expect(listed.data.at(-1).effectsNotUndone).toHaveLength(1);
    },
  );

  test('and the run is kept, and can be found, until an administrator says what became of it', async () => {
    const firm = await company({ ...yaml('caught', caught()), 'server.yaml': { retentionDays: 1e-9 } });
    const { bank } = firm;
    bank.script.push({ declines: 504 });
    const run = await firm.start('caught', { amount: 100 });
    await firm.incident(run, 'outcome_unknown');
    await firm.call('cancel_process', { processInstanceId: run.processInstanceId, userId: 'sam' });
    const unknown = async () =>
      (await firm.call('list_runs', { unknownWrites: true })).data.map(({ runId }) => runId);
    await firm.sweep();
    expect(await unknown()).toContain(run.runId);
    const settled = await firm.settle(run, 'not_done');
    expect([settled.status, settled.effectsNotUndone, bank.seen.length]).toEqual(['cancelled', undefined, 1]);
    expect(await unknown()).not.toContain(run.runId);
    await firm.sweep();
    expect((await firm.read(run)).error.code).toBe('not_found');
  });

  test("an entrypoint's caller is told not to repeat it", async () => {
    bank.script.push({ status: 504 });
    const { call } = await join(OLD, await firm.api.account('sam', { projects: ['a'] }), endpointOf('a'));
    expect(await call('pay', { amount: 100 })).toMatchObject({
      status: 'incident',
      error: {
        code: 'outcome_unknown',
        message: expect.stringContaining('may have been done, so do not repeat it'),
      },
    });
  });

  test('so is the caller of a tool on a connection', async () => {
    bank.script.push({ status: 504 }, { declines: 400 });
    expect((await firm.call('pay_now', { amount: 1 })).error).toMatchObject({
      outcome: 'unknown',
      message: expect.stringContaining('do not repeat it'),
    });
    expect((await firm.call('pay_now', { amount: 1 })).error.outcome).toBeUndefined();
  });
});
