import { expect, test } from 'vitest';
import { openSteps } from '../support/api.js';
import { connect } from '../support/clients.js';
import { bpmn, xor } from '../support/model.js';
import { PEOPLE, restOf } from '../support/projects.js';
import { serve } from '../support/server.js';
import { mcpServer, standIn } from '../support/stand-ins.js';

const [TEXT, NUMBER] = [{ type: 'string' }, { type: 'number' }];
const PAYMENT = { type: 'object', properties: { account: TEXT, ledger: TEXT, amount: NUMBER } };
const WITH = '{ account: 12E4, ledger: 4100.10, amount: 19.90 }';
const SENT = { account: '12E4', ledger: '4100.10', amount: 19.9 };
const LINES = '{ a: { type: number }, b: { type: number }, c: { type: number } }';

const bank = await standIn();
const mcpBank = await mcpServer([{ name: 'pay', inputSchema: PAYMENT }], () => ({ content: [] }));
const { api } = await serve({
  'people.yaml': PEOPLE,
  'apis/bank.yaml': {
    openapi: '3.0.3',
    paths: {
      '/pay': {
        post: { operationId: 'pay', requestBody: { content: { 'application/json': { schema: PAYMENT } } } },
      },
    },
  },
  'connections.yaml': `connections:
  bank: { openapi: apis/bank.yaml, url: "${bank.url}", headers: { X-Api-Version: 2.10 } }
  mcpBank: { mcp: "${mcpBank.url}" }`,
  'server.yaml': `on:
  run.ended: { if: run.processCode = "hooked", call: mcpBank.pay, with: ${WITH} }`,
  'tools/pay.yaml': `tools:
  - { name: pay, operation: bank.pay, with: ${WITH} }
  - { name: pay_by_mcp, operation: mcpBank.pay, with: ${WITH} }`,
  'processes/drawn.bpmn': bpmn(
    ['start > g', 'g ?${a + b + c >= 1000} > mia > pay > end', 'g ?else > pay'],
    { g: xor, pay: (id) => `<serviceTask id="${id}"/>` },
    'drawn',
  ),
  'processes/drawn.bind.yaml': `parameters: ${LINES}
steps:
  pay: { call: bank.pay, with: ${WITH} }`,
  'processes/written.yaml': `code: written
parameters: ${LINES}
steps:
  - { id: mia, if: input.a + input.b + input.c >= 1000, approve: { by: { user: mia } } }
  - { id: pay, call: bank.pay, with: ${WITH} }`,
  'processes/discovered.yaml': `code: discovered
steps:
  - { id: pay, call: mcpBank.pay, with: ${WITH} }`,
  'processes/hooked.bpmn': bpmn('start > end', {}, 'hooked'),
});
const { call } = await connect('Streamable HTTP', api);
const start = (processCode, variables) =>
  call('start_process', { processCode, userId: 'sam', appInstanceId: crypto.randomUUID(), variables });
const ended = (run) => expect.poll(async () => (await api.reread(run)).status).toBe('success');
const paidByMcp = () => mcpBank.calls().map(({ json }) => json.params.arguments);

test.each(['drawn', 'written'])(
  'in the %s process, lines that add up to the limit are approved before the ids reach the bank',
  async (code) => {
    bank.seen.length = 0;
    const run = await start(code, { a: 128.92, b: 269.52, c: 601.56 });
    expect([openSteps(run), bank.seen]).toEqual([['mia'], []]);
    await call('run_process', { taskId: run.openTasks[0].taskId, userId: 'mia', approvalStatus: 'agreed' });
    await ended(run);
    expect(bank.seen.map(({ json, headers }) => [json, headers['x-api-version']])).toEqual([[SENT, '2.10']]);
  },
);

test.each(['drawn', 'written'])('in the %s process, a cent less needs no approval', async (code) => {
  await ended(await start(code, { a: 128.92, b: 269.52, c: 601.55 }));
});

test('a tool sends the ids as they were typed', async () => {
  bank.seen.length = 0;
  await call('pay', {});
  expect(bank.seen.map(({ json }) => json)).toEqual([SENT]);
});

test('an MCP server, whose schema is known only at the call, gets them so from a step, a tool and a hook', async () => {
  await ended(await start('discovered'));
  await call('pay_by_mcp', {});
  await start('hooked');
  await expect.poll(paidByMcp).toEqual([SENT, SENT, SENT]);
});

test('a project that comes over the API keeps them too', async () => {
  bank.seen.length = 0;
  const draft = `id: sent\nentrypoints:\n  - id: go\n    steps: [{ id: pay, call: bank.pay, with: ${WITH} }]`;
  expect((await api.send('PUT', '/api/workflows/sent/draft', draft)).status).toBe(200);
  await restOf(api, 'sent').begin('go', {}, { target: 'draft' });
  await expect.poll(() => bank.seen.map(({ json }) => json)).toEqual([SENT]);
});
