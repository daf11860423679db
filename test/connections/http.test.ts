import { once } from 'node:events';
import { brotliCompressSync, deflateSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { serve } from '../support/server.js';
import { never, standIn } from '../support/stand-ins.js';

const LIMIT = 10_000;
const TOO_LARGE = `The size of the answer of erp is over the limit of ${LIMIT} (limits.responseBytes).`;
const requestBody = {
  content: { 'application/json': { schema: { properties: { why: { type: 'string' } } } } },
};
const paths = { '/orders': { get: { operationId: 'get' }, delete: { operationId: 'drop', requestBody } } };

const erp = await standIn();
const { api } = await serve({
  'server.yaml': { limits: { responseBytes: LIMIT } },
  'apis/erp.yaml': { openapi: '3.0.3', paths },
  'connections.yaml': {
    connections: {
      erp: { openapi: './apis/erp.yaml', url: erp.url },
      hasty: { openapi: './apis/erp.yaml', url: erp.url, timeoutSeconds: 2 },
    },
  },
  'tools/t.yaml': {
    tools: [
      { name: 'get', operation: 'erp.get' },
      { name: 'drop', operation: 'erp.drop' },
      { name: 'hasty', operation: 'hasty.get' },
    ],
  },
});

const packed = (encoding, body, status = 200) => ({
  status,
  body,
  headers: { 'Content-Encoding': encoding },
});

async function outcomeOf(answer, tool = 'get') {
  erp.answer = typeof answer === 'function' ? answer : () => answer;
  const result = await api.tool(tool);
  return result.error?.message ?? result;
}

test.each([
  ['gzip', packed('gzip', gzipSync('{"a":1}')), { a: 1 }],
  ['gzip by another name', packed('X-Gzip', gzipSync('{"a":1}')), { a: 1 }],
  ['deflate', packed('deflate', deflateSync('{"a":1}')), { a: 1 }],
  ['Brotli', packed('br', brotliCompressSync('{"a":1}')), { a: 1 }],
  ['an encoding that is none', packed('utf-8', { a: 1 }), { a: 1 }],
  ['gzip with no bytes', packed('gzip', ''), {}],
  ['gzip with no content', packed('gzip', '', 204), {}],
  [
    'gzip, as a refusal',
    packed('gzip', gzipSync('No such order'), 404),
    expect.stringContaining('404: No such order'),
  ],
  ['gzip that is damaged', packed('gzip', 'Not gzip'), expect.stringContaining('may or may not have acted')],
  ['gzip that unpacks past the limit', packed('gzip', gzipSync('0'.repeat(1_000_000))), TOO_LARGE],
])('an answer in %s is read as what it holds', async (_, answer, outcome) => {
  expect(await outcomeOf(answer)).toEqual(outcome);
});

test('an answer may fill the limit, repeat a header and hold UTF-8 in one', async () => {
  const text = 'x'.repeat(LIMIT);
  const name = Buffer.from('订单.txt').toString('latin1');
  const headers = { 'Set-Cookie': ['a=1', 'b=2'], 'Content-Disposition': `inline; filename="${name}"` };
  expect(await outcomeOf({ body: text, headers })).toEqual({ text });
});

test.each([
  ['is too large', 'get', 200, {}, 'x'.repeat(LIMIT + 1), TOO_LARGE],
  [
    'unpacks too large',
    'get',
    200,
    { 'Content-Encoding': 'gzip' },
    gzipSync('x'.repeat(LIMIT + 1)),
    TOO_LARGE,
  ],
  ['is a fault of the server', 'get', 500, {}, 'x'.repeat(LIMIT + 1), 'The connection erp answered 500.'],
  ['stalls', 'hasty', 200, {}, '{', expect.stringContaining('did not answer in 2 s')],
])('an unfinished answer that %s is hung up on', async (_, tool, status, headers, start, outcome) => {
  const closings = [];
  const answer = (_, response) => {
    closings.push(once(response, 'close'));
    response.writeHead(status, headers).write(start);
    return never();
  };
  expect(await outcomeOf(answer, tool)).toEqual(outcome);
  expect(await Promise.all(closings)).toHaveLength(1);
});

test.each([{}, { 'Content-Length': 100 }, { 'Content-Encoding': 'gzip' }])(
  'an answer with %j that is cut off half way is no result',
  async (headers) => {
    const answer = (_, response) => {
      response.writeHead(200, headers).write(gzipSync('Paid').subarray(0, 12), () => response.destroy());
      return never();
    };
    expect(await outcomeOf(answer)).toMatch(/broke off .* may or may not have acted/);
  },
);

test('a request names its sender, takes gzip, and states the length of its body in bytes', async () => {
  erp.answer = () => ({});
  await api.must('drop', { why: '重复' });
  expect(erp.seen.at(-1)).toMatchObject({
    method: 'DELETE',
    json: { why: '重复' },
    headers: {
      'content-length': '16',
      'accept-encoding': expect.stringContaining('gzip'),
      'user-agent': expect.stringMatching(/\w/),
    },
  });
});
