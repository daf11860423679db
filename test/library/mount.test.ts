import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Koa from 'koa';
import { describe, expect, test } from 'vitest';
import { createSignoff, defineOperation, OperationError } from '../../src/library/index.js';
import { Api } from '../support/api.js';
import { cleanUp } from '../support/cleanups.js';
import { connect, TRANSPORTS } from '../support/clients.js';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { ADMIN_KEY, NO_MODEL, newStore } from '../support/server.js';

const calls = [];
const gate = {};
const pay = defineOperation({
  name: 'pay',
  description: 'Pays.',
  permission: 'connections.call',
  idempotent: true,
  input: {
    memo: { type: 'string', required: true },
    amount: { type: 'number', default: 1 },
    projectId: { type: 'string' },
  },
  output: { receipt: { type: 'string', required: true } },
  async run(input, call) {
    calls.push({ ...input, ...call });
    if (input.memo === 'refused') throw new OperationError('conflict', 'The account is closed.');
    if (input.memo === 'miscoded') throw new OperationError('unavailable', 'Later.');
    if (
      ['crash', 'halfway'].includes(input.memo) ||
      (input.memo === 'flaky' && callsOf('flaky').length === 1)
    )
      throw new Error('the bank said hunter2');
    if (input.memo === 'slow') await new Promise((resolve) => Object.assign(gate, { resolve }));
    return input.memo === 'misfit' ? {} : { receipt: `r-${input.memo}`, cardNumber: '4111' };
  },
});
const callsOf = (memo) => calls.filter((call) => call.memo === memo);

const config = folderOf({
  'server.yaml': { on: { 'run.ended': { call: 'pay', with: { memo: 'ended {{ run.appInstanceId }}' } } } },
  'people.yaml': { users: [{ id: 'sam' }] },
  'tools/t.yaml': {
    tools: [
      { name: 'pay', operation: 'pay' },
      { name: 'pay_once', operation: 'payEachTime' },
    ],
  },
  'processes/payout.yaml': {
    code: 'payout',
    steps: [{ id: 'paid', call: 'pay', with: { memo: 'flaky' }, retry: 1 }],
  },
  'processes/unkeyed.yaml': {
    code: 'unkeyed',
    steps: [{ id: 'paid', call: 'payEachTime', with: { memo: 'halfway' }, retry: 1, catch: 'end' }],
  },
  'processes/p.bpmn': bpmn('start > a > end'),
});

const server = createServer();
await once(server.listen(0, '127.0.0.1'), 'listening');
cleanUp(() => server.close().closeAllConnections());
const origin = `http://127.0.0.1:${server.address().port}`;
const [store, logs, seen] = [await newStore(), [], []];
const env = { ...NO_MODEL, ...store.env, MCP_API_KEY: ADMIN_KEY, RATELIMIT_PERMITLIMIT: '0', PORT: 'a pipe' };
const options = {
  config,
  env,
  data: store.data,
  publicUrl: `${origin}/hr/signoff`,
  operations: [pay, { ...pay, name: 'payEachTime', idempotent: undefined }],
};
const signoff = await createSignoff({ ...options, log: { write: (line) => logs.push(line) } });
cleanUp(signoff.close);

const host = new Koa()
  .use(async (ctx, next) => {
    ctx.set('X-Host', 'here');
    if (ctx.get('X-Banned')) ctx.throw(418);
    if (ctx.get('X-Session'))
      Object.assign(ctx.headers, { 'x-api-key': ADMIN_KEY, 'x-signoff-user': ctx.get('X-Session') });
    if (ctx.get('X-Parse')) {
      const raw = await text(ctx.req);
      Object.assign(ctx.request, ctx.get('X-Parse') === 'raw' ? { rawBody: raw } : { body: JSON.parse(raw) });
    }
    await next();
    seen.push(`${ctx.url} ${ctx.status}`);
  })
  .use(signoff.middleware())
  .use((ctx, next) => {
    if (!ctx.path.startsWith('/stripped')) return next();
    ctx.path = ctx.path.slice('/stripped'.length) || '/';
    return signoff.middleware('/')(ctx, next);
  })
  .use((ctx) => {
    ctx.body = 'the host';
  });
server.on('request', host.callback());
const stranger = new Api(origin);
const api = new Api(`${origin}/hr/signoff`, { 'X-Api-Key': ADMIN_KEY });

describe('mounted', () => {
  test.each(TRANSPORTS)('a client works over %s, and links carry the prefix', async (way) => {
    const { call } = await connect(way, api);
    const run = await call('start_process', { processCode: 'p', userId: 'sam', appInstanceId: way });
    expect(run.openTasks[0].url).toContain(`${origin}/hr/signoff/`);
  });

  test('it takes what is below its path, or else its own routes, and the host keeps the rest', async () => {
    const at = async (path) => {
      const answer = await stranger.send('GET', path);
      return answer.text === 'the host' ? 'host' : (answer.headers.location ?? answer.status);
    };
    const paths = [
      '/hr/signoff/',
      '/hr/signoff?a',
      '/hr/signoff/api/processes',
      '/hr/signoff/x',
      '/hr/signoffs',
      '/health',
    ];
    expect(await Promise.all(paths.map(at))).toEqual([200, './signoff/?a', 401, 404, 'host', 'host']);
    expect(await at('/hr/signoff/hr/signoff/health')).toBe(404);
    const stripped = ['/stripped', '/stripped/?a=/b', '/stripped/health', '/stripped/x'];
    expect(await Promise.all(stripped.map(at))).toEqual(['./stripped/', 200, 200, 'host']);
  });

  test("the host's middleware refuses, signs in, adds headers and sees the outcome", async () => {
    expect((await api.with({ 'X-Banned': 1 }).send('GET', '/health')).status).toBe(418);
    const sam = new Api(api.url, { 'X-Session': 'sam' });
    expect((await sam.tool('pay', { memo: 'as another', userId: 'bob' })).error.code).toBe('forbidden');
    expect((await sam.send('GET', '/api/processes?limit=0')).headers['x-host']).toBe('here');
    await expect.poll(() => seen).toContain('/hr/signoff/api/processes?limit=0 400');
  });

  test.each(['raw', 'parsed'])('JSON that a parser has read and left %s is understood', async (way) => {
    const parsing = api.with({ 'X-Parse': way, 'Content-Type': 'application/json' });
    expect(await parsing.tool('pay', { memo: '茶' })).toEqual({ receipt: 'r-茶' });
  });

  test('a file that a parser has read is refused, not stored empty', async () => {
    const parsing = api.with({ 'X-Parse': 'raw' });
    const { url } = await api.must('create_upload', { userId: 'sam' });
    const answers = [
      await parsing.deploy(bpmn('start > end')),
      await parsing.send('POST', `${url.slice(api.url.length)}&fileName=a.txt`, 'abc'),
    ];
    for (const { body } of answers)
      expect(body).toMatchObject({ status: 400, message: expect.stringContaining('body parser') });
  });
});

describe('an operation in code', () => {
  test('as a tool it is validated, authorized and audited, and gives only what it declares', async () => {
    const [sam, payer] = [
      await api.account('sam'),
      await api.account('sam', { permissions: ['connections.call'] }),
    ];
    expect((await sam.tool('pay', { memo: 'denied' })).error.code).toBe('forbidden');
    expect((await payer.tool('pay', { memo: 'denied', amount: 'x' })).error.code).toBe('invalid_arguments');
    expect(await payer.tool('pay', { memo: 'ok', amount: '5', projectId: 'theirs' })).toEqual({
      receipt: 'r-ok',
    });
    expect([...callsOf('denied'), ...callsOf('ok')]).toEqual([
      { memo: 'ok', amount: 5, projectId: 'theirs', userId: 'sam', idempotencyKey: expect.any(String) },
    ]);
    expect((await api.get('/api/audit')).data).toContainEqual(
      expect.objectContaining({ keyId: payer.id, type: 'mcp.tool.called', operation: 'pay' }),
    );
  });

  test('its key repeats with a requestId, but not across users or without one', async () => {
    for (const more of [{ requestId: 'a' }, { requestId: 'a' }, { requestId: 'a', userId: 'sam' }, {}, {}])
      await api.must('pay', { memo: 'keyed', ...more });
    const keys = callsOf('keyed').map(({ idempotencyKey }) => idempotencyKey);
    expect(keys.map((key) => keys.indexOf(key))).toEqual([0, 0, 2, 3, 4]);
  });

  test.each([
    ['once', 1, [undefined, undefined]],
    ['halfway', 1, ['internal', 'outcome_unknown']],
    ['refused', 2, ['conflict', 'conflict']],
  ])(
    'if it is not idempotent, a repeated requestId runs it again only where it did nothing: %s',
    async (memo, runs, codes) => {
      const before = calls.length;
      const given = { memo, requestId: `twice-${memo}` };
      const answers = [await api.tool('pay_once', given), await api.tool('pay_once', given)];
      expect(answers.map(({ error }) => error?.code)).toEqual(codes);
      expect(answers[1].receipt).toBe(answers[0].receipt);
      expect(calls.splice(before)).toHaveLength(runs);
    },
  );

  test('a step retries it under one key, for a starter who could not call it, and a hook calls it', async () => {
    const sam = await api.account('sam');
    const run = await sam.start('payout', { appInstanceId: 'x' });
    await expect.poll(() => callsOf('ended x')).toMatchObject([{ userId: 'system', amount: 1 }]);
    expect(await api.reread(run)).toMatchObject({
      status: 'success',
      variables: { paid: { receipt: 'r-flaky' } },
    });
    const [first] = callsOf('flaky');
    expect(callsOf('flaky')).toEqual([{ ...first, userId: 'sam' }, first]);
  });

  test('one that does not say that it is idempotent is not called again after it has thrown', async () => {
    const run = await (await api.account('sam')).start('unkeyed');
    await expect.poll(() => api.reread(run)).toMatchObject({ incidents: [{ code: 'outcome_unknown' }] });
    expect(callsOf('halfway')).toHaveLength(1);
  });

  test('only an OperationError reaches the caller, and no other failure says that nothing happened', async () => {
    const failure = async (memo) => (await api.tool('pay', { memo })).error;
    expect(await failure('refused')).toMatchObject({ code: 'conflict', message: 'The account is closed.' });
    for (const memo of ['crash', 'misfit', 'miscoded'])
      expect(await failure(memo)).toMatchObject({
        code: 'internal',
        message: 'pay failed, and the server has logged why. It may have taken effect.',
      });
    expect(logs.join()).toMatch(/hunter2.*does not fit its output, at receipt/s);
  });

  test('bad definitions are refused together', async () => {
    const operations = [
      { ...pay, name: 'startProcess' },
      { ...pay, name: 'a.b', permission: 'pay', run: 1 },
      { ...pay, input: { userId: { type: 'string' }, f: { type: 'file' } } },
      { ...pay, name: 'c', output: { n: { type: 'number', requird: true } } },
    ];
    await expect(createSignoff({ ...options, operations })).rejects.toThrow(
      /already an operation.*name must be.*permission must be.*run must be.*input.userId.*f is a file.*mean "required"/s,
    );
  });
});

test('without a key or a public URL it does not start', async () => {
  await expect(createSignoff({ ...options, env: {} })).rejects.toThrow('Set MCP_API_KEY');
  await expect(createSignoff({ ...options, publicUrl: undefined })).rejects.toThrow('needs publicUrl');
});

test('close finishes a call in flight, ends streams and refuses the rest, while the host serves on', async () => {
  const stream = await api.open('GET', '/mcp/sse');
  const slow = api.tool('pay', { memo: 'slow' });
  await expect.poll(() => gate.resolve).toBeDefined();
  const closed = signoff.close();
  await expect.poll(async () => (await api.send('GET', '/health')).status).toBe(503);
  gate.resolve();
  expect(await slow).toEqual({ receipt: 'r-slow' });
  await Promise.all([closed, stream.ended]);
  expect([(await api.get('/api/processes')).code, (await stranger.send('GET', '/')).text]).toEqual([
    'unavailable',
    'the host',
  ]);
});
