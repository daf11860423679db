import { beforeEach, expect, test } from 'vitest';
import { PEOPLE, project, restOf } from '../support/projects.js';
import { serve } from '../support/server.js';
import { never, standIn } from '../support/stand-ins.js';

const TOKEN = 'the-secret-of-the-erp';
const HOOK = '/services/T0/B0/SuperSecretWebhookToken';
const LONG = '1234567890123456789';
const json = (schema) => ({ required: true, content: { 'application/json': { schema } } });
const parameter = (name, where, schema, more) => ({ name, in: where, schema, ...more });
const [string, strings] = [{ type: 'string' }, { type: 'array', items: { type: 'string' } }];
const id = parameter('id', 'path', string);
const int64 = { type: 'integer', format: 'int64' };
const Base = { type: 'object', properties: { id: { ...int64, readOnly: true }, name: string } };
const DOCUMENT = {
  openapi: '3.0.3',
  servers: [{ url: 'http://never.invalid' }],
  paths: {
    '/payments': {
      post: {
        operationId: 'pay',
        summary: 'Pay',
        requestBody: json({ allOf: [{ $ref: 'parts.yaml#/Payment' }, { properties: { userId: string } }] }),
      },
    },
    '/payments/{id}': {
      parameters: [id],
      get: {
        operationId: 'get',
        parameters: [
          parameter('tag', 'query', strings),
          parameter('only', 'query', strings, { explode: false }),
          parameter('filter', 'query', { type: 'object' }, { style: 'deepObject' }),
          parameter('X-Trace', 'header', string),
          parameter('Authorization', 'header', string, { required: true }),
        ],
      },
      put: { operationId: 'replace', requestBody: json({ properties: { id: string } }) },
      post: {
        requestBody: {
          content: {
            'application/x-www-form-urlencoded': {
              schema: { properties: { meta: { type: 'object' }, to: strings, cc: strings } },
              encoding: { cc: { explode: false } },
            },
          },
        },
      },
    },
    '/orders/{id}': {
      parameters: [parameter('id', 'path', int64)],
      get: {
        operationId: 'order',
        parameters: [parameter('id', 'query', int64), parameter('tenant', 'cookie', string)],
      },
      put: { operationId: 'either', requestBody: json({ oneOf: [Base, strings] }) },
      post: {
        operationId: 'add',
        requestBody: json({
          properties: {
            refs: { type: 'array', items: int64 },
            item: { allOf: [Base, { required: ['id', 'name'] }] },
          },
        }),
      },
      patch: {
        operationId: 'patch',
        requestBody: {
          content: {
            'application/merge-patch+json': { schema: { properties: { note: string, any: {}, item: Base } } },
          },
        },
      },
    },
    '/twice': { get: { operationId: 'twice' }, delete: { operationId: 'twice' } },
  },
};
const Payment = {
  type: 'object',
  required: ['amount', 'number'],
  properties: {
    number: { type: 'string', readOnly: true },
    amount: { type: 'number', minimum: 0, exclusiveMinimum: true },
    note: { type: 'string', nullable: true, default: 'none' },
    refunds: { $ref: '#/Payment' },
  },
};

const [erp, elsewhere] = [await standIn(), await standIn()];
const issuer = await standIn(() => ({
  body: { access_token: `token-${issuer.seen.length}`, expires_in: 3600 },
}));
const tool = (name, operation, more) => ({ name, operation, ...more });
const { api, clock, config, database, logs } = await serve(
  {
    'people.yaml': PEOPLE,
    'server.yaml': { limits: { responseBytes: 10_000 } },
    'apis/erp.yaml': DOCUMENT,
    'apis/hook.yaml': { openapi: '3.0.3', paths: { '/': { post: { operationId: 'post' } } } },
    'apis/parts.yaml': { Payment },
    'connections.yaml': {
      connections: {
        erp: {
          openapi: './apis/erp.yaml',
          url: '${ERP_URL}',
          headers: { Authorization: 'Bearer ${ERP_TOKEN}' },
        },
        hook: {
          openapi: './apis/hook.yaml',
          url: erp.url + HOOK,
          apiKey: 'ollama',
          headers: { 'X-Signoff-User': 'martin', 'X-Api-Key': 'abc/def+ghi==' },
        },
        slow: { openapi: './apis/erp.yaml', url: erp.url, timeoutSeconds: 0.2 },
        off: { openapi: './apis/erp.yaml', url: '${ABSENT:-}' },
        safe: {
          openapi: './apis/erp.yaml',
          url: erp.url,
          oauth2: { tokenUrl: issuer.url, clientId: 'me', clientSecret: TOKEN },
        },
      },
    },
    'tools/t.yaml': {
      tools: [
        ...['pay', 'get', 'replace', 'post_payments_id', 'order', 'either', 'add', 'patch'].map((name) =>
          tool(name, `erp.${name}`),
        ),
        tool('hook', 'hook.post'),
        ...['slow', 'off', 'safe'].map((name) => tool(name, `${name}.get`, { with: { id: 1 } })),
        tool('open', 'erp.get', {
          with: { id: 1 },
          permission: 'runs.create',
          result: { total: '= result.total' },
        }),
      ],
    },
    'projects/a.yaml': project('a', [
      {
        id: 'pay',
        steps: [{ id: 'pay', call: 'erp.pay', with: { amount: 5 }, retry: 2 }],
        output: { id: '= pay.id' },
      },
    ]),
  },
  { env: { ERP_URL: `${erp.url}/v2/`, ERP_TOKEN: TOKEN } },
);
const sam = await api.account('sam', { projects: ['a'] });
beforeEach(() => {
  Object.assign(erp, { seen: [], answer: () => ({}) });
});

test('an input is flat, and is checked before anything is sent', async () => {
  const { tools } = (await api.rpc('tools/list')).body.result;
  const { inputSchema, annotations } = tools.find(({ name }) => name === 'pay');
  expect([
    Object.keys(inputSchema.properties).sort(),
    inputSchema.required,
    annotations.openWorldHint,
  ]).toEqual([['amount', 'note', 'refunds', 'userId'], ['amount'], true]);
  expect([(await api.tool('pay', { amount: -1 })).error.message, erp.seen]).toEqual([
    'amount must be >= 0, not -1.',
    [],
  ]);
  await api.must('pay', { amount: '5', userId: 'theirs' });
  await api.must('pay', { amount: 5, note: null });
  expect(erp.seen.map((request) => request.json)).toEqual([
    { amount: 5, userId: 'theirs' },
    { amount: 5, note: null },
  ]);
  expect(erp.seen[0]).toMatchObject({
    method: 'POST',
    url: '/v2/payments',
    headers: { authorization: `Bearer ${TOKEN}` },
  });
});

test('arguments are encoded into path, query, headers and body, and none changes where the request goes', async () => {
  await api.must('get', {
    id: '../a b?c#d',
    tag: ['x&y', '名'],
    only: ['a', 'b'],
    filter: { n: 1 },
    'X-Trace': 't',
  });
  await api.must('replace', { id: 7, body: { id: 'new' } });
  await api.must('post_payments_id', { id: 7, meta: { a: 'b c' } });
  expect(erp.seen.map(({ url, body }) => [url, body])).toEqual([
    ['/v2/payments/..%2Fa%20b%3Fc%23d?tag=x%26y&tag=%E5%90%8D&only=a%2Cb&filter%5Bn%5D=1', ''],
    ['/v2/payments/7', '{"id":"new"}'],
    ['/v2/payments/7', 'meta%5Ba%5D=b%20c'],
  ]);
  expect(erp.seen[0].headers['x-trace']).toBe('t');
  for (const args of [
    { id: '..' },
    { id: '' },
    { id: 1, 'X-Trace': 'a\r\nHost: b' },
    { id: 1, Authorization: 'mine' },
  ])
    expect((await api.tool('get', args)).error.code).toBe('invalid_arguments');
});

test.each([
  [{ body: [1] }, { data: [1] }],
  [{ body: 'Fine' }, { text: 'Fine' }],
  [{ status: 204, body: '' }, {}],
  [
    { body: '{"id":9007199254740993,"n":1.5}', headers: { 'Content-Type': 'application/json' } },
    { id: '9007199254740993', n: 1.5 },
  ],
  [
    { body: '{"a":1}\n{"a":2}\n', headers: { 'Content-Type': 'application/x-ndjson' } },
    { data: [{ a: 1 }, { a: 2 }] },
  ],
  [
    {
      body: Buffer.from('7b2261223a22d6d0cec4227d', 'hex'),
      headers: { 'Content-Type': 'application/json;charset=GBK' },
    },
    { a: '中文' },
  ],
  [
    { body: Buffer.from('Müller', 'latin1'), headers: { 'Content-Type': 'text/plain; charset=iso-8859-1' } },
    { text: 'Müller' },
  ],
  [{ body: { echo: `Bearer ${TOKEN}` } }, { echo: 'Bearer [secret]' }],
])('the answer %j is the result %j', async (answer, result) => {
  erp.answer = () => answer;
  expect(await api.tool('get', { id: 1 })).toEqual(result);
});

test.each([
  [
    { status: 422, body: { error: `No account for ${TOKEN}` } },
    'The connection erp answered 422: {"error":"No account for [secret]"}.',
  ],
  [{ status: 500, body: 'A stack trace' }, 'The connection erp answered 500.'],
  [
    { body: '{', headers: { 'Content-Type': 'application/json' } },
    'The connection erp reported success with an answer that is not JSON: {.',
  ],
  [
    { body: 'x'.repeat(10_001) },
    'The size of the answer of erp is over the limit of 10000 (limits.responseBytes).',
  ],
  [
    { status: 307, headers: { Location: elsewhere.url } },
    'The connection erp redirected to another host, which is not followed.',
  ],
  [{ status: 307, headers: { Location: '/again' } }, 'The connection erp redirects without end.'],
])('a wrong answer (%#) is an error that names the cause', async (answer, message) => {
  erp.answer = () => answer;
  expect([(await api.tool('get', { id: 1 })).error.message, elsewhere.seen]).toEqual([message, []]);
});

test('an int64 given as text is sent exactly, and a number that may have been rounded is not sent', async () => {
  await api.must('add', { id: LONG, refs: [LONG, '7'] });
  await api.must('add', { id: '7', refs: `[${LONG}]` });
  for (const args of [
    { id: Number(LONG) },
    { id: 1, refs: [1e30] },
    { id: 1, item: { name: 'a', other: 2 ** 60 } },
  ])
    expect((await api.tool('add', args)).error.message).toMatch(/too large a number to be exact/);
  expect((await api.tool('add', { id: `${LONG}x` })).error.message).toMatch(/^id must be an integer/);
  expect(erp.seen.map(({ url, body }) => [url, body])).toEqual([
    [`/v2/orders/${LONG}`, `{"refs":[${LONG},7]}`],
    ['/v2/orders/7', `{"refs":[${LONG}]}`],
  ]);
});

test.each([
  ['post_payments_id', { to: ['a', 'b'], cc: ['c', 'd'] }, { body: 'to=a&to=b&cc=c%2Cd' }],
  [
    'order',
    { query_id: 2, tenant: 'a; b' },
    { url: '/v2/orders/1?id=2', headers: { cookie: 'tenant=a%3B%20b' } },
  ],
  ['either', { body: ['a'] }, { body: '["a"]' }],
  ['either', { body: { name: 'a' } }, { body: '{"name":"a"}' }],
  ['add', { item: { name: 'a' } }, { body: '{"item":{"name":"a"}}' }],
  [
    'patch',
    { note: null, any: null, item: { name: null } },
    { body: '{"note":null,"any":null,"item":{"name":null}}' },
  ],
])('%s sends %j as its document says', async (name, args, request) => {
  await api.must(name, { id: 1, ...args });
  expect(erp.seen).toMatchObject([request]);
});

test('operations that share an id cannot be called, and a warning says so', () => {
  expect(config.operations.has('erp.twice')).toBe(false);
  expect(config.warnings).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('2 operations are named "erp.twice"') }),
  );
});

test.each([
  [`Cannot POST ${HOOK}`, 'Cannot POST [secret]'],
  [`No route ${encodeURIComponent(HOOK)}`, 'No route [secret]'],
  ['No hook SuperSecretWebhookToken', 'No hook [secret]'],
  [String.raw`abc\/def\u002Bghi== abc%2Fdef%2Bghi%3D%3D abc&#x2F;def+ghi==`, '[secret] [secret] [secret]'],
  ['Bad key ollama for martin', 'Bad key [secret] for martin'],
])('an error that repeats a secret as %s hides it', async (body, shown) => {
  erp.answer = () => ({ status: 404, body });
  expect((await api.tool('hook')).error.message).toBe(`The connection hook answered 404: ${shown}.`);
});

test('a result loses its secrets, in keys too, and keeps its ordinary words', async () => {
  const kept = { owner: 'martin@example.com', advice: 'Run ollama pull', provider: 'ollama' };
  erp.answer = () => ({ body: { ...kept, 'abc/def+ghi==': HOOK, apiKey: 'ollama', echo: 'Bearer ollama' } });
  expect(await api.tool('hook')).toEqual({
    ...kept,
    '[secret]': '/services/T0/B0/[secret]',
    apiKey: '[secret]',
    echo: '[secret]',
  });
});

test('a request that is cut off after it was sent may have acted', async () => {
  erp.answer = (_, response) => response.destroy() && never();
  expect((await api.tool('pay', { amount: 1 })).error.message).toMatch(
    /broke off .* may or may not have acted/,
  );
});

test('a slow connection is given up, and one with no URL is off', async () => {
  erp.answer = never;
  expect([(await api.tool('slow')).error.message, (await api.tool('off')).error.message]).toEqual([
    expect.stringContaining('did not answer in 0.2 s'),
    expect.stringContaining('is off'),
  ]);
});

test('a tool on a connection needs connections.call, unless it names another permission', async () => {
  erp.answer = () => ({ body: { total: 3, other: 1 } });
  expect([(await sam.tool('get', { id: 1 })).error.code, await sam.tool('open')]).toEqual([
    'forbidden',
    { total: 3 },
  ]);
});

test('a token is fetched once for many calls, and again when it is refused', async () => {
  await Promise.all([api.must('safe'), api.must('safe')]);
  expect(issuer.seen).toMatchObject([
    { body: 'grant_type=client_credentials', headers: { authorization: `Basic ${btoa(`me:${TOKEN}`)}` } },
  ]);
  erp.answer = ({ headers }) => ({ status: headers.authorization === 'Bearer token-1' ? 401 : 200 });
  await api.must('safe');
  expect(erp.seen.map(({ headers }) => headers.authorization.slice(-1))).toEqual(['1', '1', '1', '2']);
});

test("a token endpoint's error code and Retry-After are passed on", async () => {
  erp.answer = () => ({ status: 401 });
  issuer.answer = () => ({ status: 429, headers: { 'Retry-After': '5' }, body: { error: 'slow_down' } });
  expect((await api.tool('safe')).error).toMatchObject({
    message: 'The connection safe got no token: its tokenUrl answered 429 (slow_down).',
    retryAfter: 5,
  });
});

test('a step retries under one Idempotency-Key, no sooner than Retry-After, and no secret is kept or logged', async () => {
  erp.answer = () =>
    erp.seen.length < 2
      ? { status: 429, headers: { 'Retry-After': '2' } }
      : { body: { id: 'p1', echo: TOKEN } };
  erp.clock = clock;
  const rest = restOf(sam, 'a');
  const paid = rest.until(await rest.begin('pay'), 'success');
  expect((await clock.skipWaits(paid)).output).toEqual({ id: 'p1' });
  await rest.until(await rest.begin('pay'), 'success');
  const [first, second, other] = erp.seen.map(({ headers }) => headers['idempotency-key']);
  expect([second === first, other === first, erp.seen[1].at - erp.seen[0].at >= 2000]).toEqual([
    true,
    false,
    true,
  ]);
  const tables = ['signoff.runs', 'signoff.audit', 'signoff.graphs', 'signoff_jobs.job'];
  expect(
    JSON.stringify([
      logs,
      await Promise.all(tables.map((table) => database.query(`select * from ${table}`))),
    ]),
  ).not.toContain(TOKEN);
});

test.skipIf(!process.env.GITHUB_OPENAPI)(
  "GitHub's OpenAPI document loads, each of its operations has a schema, and a step calls one",
  async () => {
    const openapi = process.env.GITHUB_OPENAPI;
    const steps = [
      {
        id: 'issue',
        call: 'github.issues/create',
        with: { owner: 'o', repo: 'r', title: 'Hello', labels: ['bug'] },
      },
    ];
    const server = await serve({
      'connections.yaml': { connections: { github: { openapi, url: erp.url } } },
      'projects/g.yaml': project('g', [{ id: 'e', steps, output: { number: '= issue.number' } }]),
    });
    const operations = [...server.config.operations.values()].filter(({ connection }) => connection);
    expect(operations.filter(({ input }) => input.type === 'object').length).toBeGreaterThan(1000);
    erp.answer = () => ({ status: 201, body: { number: 12 } });
    const rest = restOf(server.api, 'g');
    expect((await rest.until(await rest.begin('e'), 'success')).output).toEqual({ number: 12 });
    expect(erp.seen).toMatchObject([
      { method: 'POST', url: '/repos/o/r/issues', json: { title: 'Hello', labels: ['bug'] } },
    ]);
  },
);
