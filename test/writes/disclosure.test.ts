import { expect, test } from 'vitest';
import { AMOUNT, company, drawn, PAY, yaml } from '../support/company.js';
import { calls, service } from '../support/model.js';
import { approve, endpointOf, join, OLD, project } from '../support/projects.js';
import { mcpServer } from '../support/stand-ins.js';

const PRIVATE = 'the-private-account';
const review = approve('review', { by: { user: 'mia' } });
const LOOK = { id: 'look', call: 'bank.balance' };
const inputSchema = { type: 'object', properties: {} };
const hinted = {
  look: { readOnlyHint: true },
  tag: { destructiveHint: false, idempotentHint: true },
  wipe: undefined,
};
const crm = await mcpServer(
  Object.entries(hinted).map(([name, annotations]) => ({ name, inputSchema, annotations })),
);
const entry = (id, steps, more) => ({ id, parameters: AMOUNT, steps, ...more });

const firm = await company(
  {
    ...yaml('yaml', [PAY, { id: 'receipt', set: { id: '= pay.id' } }, review]),
    ...yaml('nested', [
      { id: 'both', parallel: { a: [PAY] } },
      { id: 'out', process: 'payout', with: { amount: 1 } },
      review,
    ]),
    ...yaml('payout', [PAY]),
    ...yaml('caught', [{ ...PAY, catch: 'review' }, review]),
    ...drawn('bpmn', 'start > pay > review > end', {}, { assign: { review: { user: 'mia' } } }),
    ...drawn(
      'mapped',
      'start > pay > review > end',
      {},
      {
        assign: { review: { user: 'mia' } },
        steps: { pay: { call: 'bank.pay', with: { amount: 1 }, output: { receipt: '= result.id' } } },
      },
    ),
    ...drawn(
      'fromChild',
      'start > out > review > end',
      { out: calls('payout') },
      { assign: { review: { user: 'mia' } }, steps: {} },
    ),
    ...drawn(
      'toChild',
      'start > look > out > end',
      { look: service, out: calls('asks') },
      { steps: { look: { call: 'bank.balance' } } },
    ),
    ...drawn('asks', 'start > review > end', {}, { assign: { review: { user: 'mia' } }, steps: {} }),
    'projects/a.yaml': project('a', [
      entry('pays', [PAY], { output: { account: '= pay.account' } }),
      entry('looks', [LOOK]),
      entry('computes', [{ id: 'twice', set: { n: '= input.amount * 2' } }]),
      entry('asks', [review]),
      entry('calls', [{ id: 'out', process: 'payout', with: { amount: 1 } }]),
    ]),
    'tools/t.yaml': {
      tools: [
        ...['pay', 'setLimit', 'balance'].map((name) => ({ name, operation: `bank.${name}` })),
        ...Object.keys(hinted).map((name) => ({ name, operation: `crm.${name}` })),
        { name: 'ask_mia', operation: 'startProcess', with: { processCode: 'asks' } },
        {
          name: 'account_of',
          operation: 'getProcessInstance',
          result: { account: '= result.variables.pay.account' },
        },
      ],
    },
  },
  { connections: { crm: { mcp: crm.url } } },
);
const [sam, mia] = [await firm.api.account('sam', { projects: ['a'] }), await firm.api.account('mia')];
const reader = await firm.api.account('eve', { permissions: ['runs.read_all'] });

/** All that a key can read of a run and of those that it has called, as text. */
async function allSeenBy(api, run) {
  const { data: runs } = await firm.call('get_process_instances_by_app', {
    appInstanceId: run.appInstanceId,
  });
  const { taskId } = run;
  const paths = runs.flatMap(({ processInstanceId, runId }) => [
    `/api/runs/${processInstanceId}`,
    `/api/runs/${processInstanceId}/writes`,
    `/api/audit?runId=${runId}`,
  ]);
  const seen = [...paths, '/api/runs', `/api/tasks/${taskId}`, `/api/tasks/${taskId}/trace`].map((path) =>
    api.get(path),
  );
  return JSON.stringify([
    await Promise.all(seen),
    await api.tool('get_process_instance', { processInstanceId: run.processInstanceId }),
  ]);
}

test.each(['yaml', 'nested', 'caught', 'bpmn', 'fromChild', 'toChild'])(
  'what a call returned is shown only to a key that may read all runs: %s',
  async (code) => {
    if (code === 'caught') firm.bank.script.push({ declines: 400, body: { account: PRIVATE } });
    const run = await firm.start(code, { amount: 100 });
    const { taskId } = await firm.task(run, 'review');
    expect(JSON.stringify(await mia.tool('run_process', { taskId, approvalStatus: 'agreed' }))).not.toContain(
      PRIVATE,
    );
    await firm.until(run, 'success');
    for (const api of [sam, mia]) expect(await allSeenBy(api, { ...run, taskId })).not.toContain(PRIVATE);
    expect(await allSeenBy(reader, { ...run, taskId })).toContain(PRIVATE);
  },
);

test('others see parameters and what the author has mapped', async () => {
  for (const [code, receipt] of [
    ['yaml', { id: expect.stringMatching(/^PAY-/) }],
    ['mapped', expect.stringMatching(/^PAY-/)],
  ]) {
    const run = await firm.start(code, { amount: 100 });
    await firm.task(run, 'review');
    expect((await sam.reread(run)).variables).toEqual({ amount: 100, receipt });
  }
});

test('an incident and a refused change do not quote it', async () => {
  firm.bank.script.push({ declines: 400, body: { account: PRIVATE } });
  const stuck = await firm.start('payout', { amount: 100 });
  expect((await firm.incident(stuck, 'connection_failed')).message).toContain(PRIVATE);
  expect(await allSeenBy(sam, stuck)).not.toContain(PRIVATE);

  const { taskId } = await firm.task(await firm.start('bpmn', { amount: 100 }), 'review');
  const { error } = await mia.tool('run_process', {
    taskId,
    approvalStatus: 'agreed',
    variables: { pay: 1 },
  });
  expect(error.message).toContain('(pay is what a call returned)');
});

test("a tool's caller sees that tool's result", async () => {
  const { call } = await join(OLD, sam, endpointOf('a'));
  expect((await call('pays', { amount: 1 })).output).toEqual({ account: PRIVATE });
  const run = await firm.until(await firm.start('payout', { amount: 1 }), 'success');
  expect(await sam.tool('account_of', { processInstanceId: run.processInstanceId })).toEqual({
    account: PRIVATE,
  });
});

test("a tool's hints say what it can do", async () => {
  const tools = [
    ...(await join(OLD, sam, endpointOf('a'))).tools,
    ...(await join(OLD, firm.api, '/mcp')).tools,
  ];
  const held = ({ name, annotations }) => [
    name,
    Object.keys(annotations)
      .filter((hint) => annotations[hint])
      .join(' ')
      .replaceAll('Hint', ''),
  ];
  expect(Object.fromEntries(tools.map(held))).toMatchObject({
    pays: 'destructive openWorld',
    calls: 'destructive openWorld',
    looks: 'readOnly idempotent openWorld',
    computes: 'readOnly idempotent',
    asks: '',
    pay: 'destructive openWorld',
    setLimit: 'destructive idempotent openWorld',
    balance: 'readOnly idempotent openWorld',
    look: 'readOnly idempotent openWorld',
    tag: 'idempotent openWorld',
    wipe: 'destructive openWorld',
    ask_mia: '',
    run_process: 'destructive openWorld',
    list_runs: 'readOnly idempotent',
  });
});
