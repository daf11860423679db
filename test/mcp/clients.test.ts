import { expect, test } from 'vitest';
import { connect } from '../support/clients.js';
import { SECOND } from '../support/clock.js';
import { folderOf } from '../support/files.js';
import { bpmn, catches, timer } from '../support/model.js';
import { run, serve } from '../support/server.js';

const RICH = {
  name: 'rich',
  operation: 'startProcess',
  parameters: {
    reference: { type: 'string', required: true },
    urgent: { type: 'boolean' },
    on: { type: 'date' },
    size: { type: 'integer', options: [1, 2] },
    tags: { type: 'string', multiple: true },
    extra: { type: 'object' },
  },
  with: { processCode: 'p', appInstanceId: '= input.reference', variables: '= input' },
};

const { api, clock, database } = await serve({
  'server.yaml': { publicUrl: 'https://example.com/signoff/' },
  'tools/rich.yaml': { tools: [RICH] },
  'processes/p.bpmn': bpmn('start > a > end'),
  'processes/slow.bpmn': bpmn('start > pause > end', { pause: catches(timer('PT2H')) }, 'slow'),
});
const hello = (protocolVersion) => ({
  protocolVersion,
  capabilities: {},
  clientInfo: { name: 't', version: '1' },
});
const { tools } = (await api.rpc('tools/list')).body.result;

function* schemasIn(schema) {
  yield schema;
  for (const part of [...Object.values(schema.properties ?? {}), schema.items, schema.additionalProperties]) {
    if (typeof part === 'object') yield* schemasIn(part);
  }
}
const inputSchemas = tools.flatMap((tool) => [...schemasIn(tool.inputSchema)]);

test.each([undefined, '*/*', 'application/json', 'application/json, text/event-stream', 'text/html'])(
  'with Accept %s the answer is JSON',
  async (accept) => {
    const { status, headers } = await api.rpc('tools/list', {}, accept && { Accept: accept });
    expect([status, headers['content-type']]).toEqual([200, 'application/json; charset=utf-8']);
  },
);

test('on 2026-07-28 too, no Accept gets JSON', async () => {
  const meta = {
    protocolVersion: '2026-07-28',
    clientCapabilities: {},
    clientInfo: { name: 't', version: '1' },
  };
  const _meta = Object.fromEntries(
    Object.entries(meta).map(([key, value]) => [`io.modelcontextprotocol/${key}`, value]),
  );
  const headers = {
    'MCP-Protocol-Version': '2026-07-28',
    'Mcp-Method': 'tools/call',
    'Mcp-Name': 'list_processes',
  };
  const { body } = await api.rpc('tools/call', { name: 'list_processes', arguments: null, _meta }, headers);
  expect(body.result.structuredContent.data).toHaveLength(2);
});

test('a client that accepts only a stream gets one', async () => {
  const { text } = await api.rpc('ping', {}, { Accept: 'text/event-stream' });
  expect(JSON.parse(text.match(/^event: message\ndata: (.*)\n\n$/)[1])).toEqual({
    jsonrpc: '2.0',
    id: 1,
    result: {},
  });
});

test('a call with no initialize is served', async () => {
  expect((await api.tool('list_processes')).data).toHaveLength(2);
});

test.each(['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25'])(
  'the header for %s is served from the first request',
  async (version) => {
    const header = { 'MCP-Protocol-Version': version };
    const { body, headers } = await api.rpc('initialize', hello(version), header);
    expect(body.result.protocolVersion).toBe(version);
    const session = { ...header, 'Mcp-Session-Id': headers['mcp-session-id'] };
    expect((await api.rpc('tools/list', {}, session)).body.result.tools).toEqual(tools);
  },
);

test('a batch is answered in order', async () => {
  const call = (id, name, args) => ({
    jsonrpc: '2.0',
    id,
    method: 'tools/call',
    params: { name, arguments: args },
  });
  const { body } = await api.send('POST', '/mcp', [
    call('a', 'start_process', { processCode: 'p', userId: 'sam', appInstanceId: 'batch' }),
    { jsonrpc: '2.0', method: 'notifications/initialized' },
    call('b', 'get_process_instances_by_app', { appInstanceId: 'batch' }),
  ]);
  expect([body.map((answer) => answer.id), body[1].result.structuredContent.data.length]).toEqual([
    ['a', 'b'],
    1,
  ]);
});

test('text is converted where the schema asks for another type and nothing is lost', async () => {
  const run = await api.must('rich', {
    userId: 10,
    reference: 5,
    urgent: 'true',
    size: '2',
    tags: '["x"]',
    extra: '{"n":"1"}',
  });
  expect(run).toMatchObject({
    startedBy: '10',
    appInstanceId: '5',
    variables: { urgent: true, size: 2, tags: ['x'], extra: { n: '1' } },
  });
  expect(
    (await api.must('get_process_instance', { processInstanceId: String(run.processInstanceId) })).runId,
  ).toBe(run.runId);
  for (const lossy of ['1.5', '01', '9007199254740993', true]) {
    expect((await api.tool('get_process_instance', { processInstanceId: lossy })).error.code).toBe(
      'invalid_arguments',
    );
  }
});

test('null for an optional argument, and null or no arguments, mean absent', async () => {
  expect((await api.start('p', { version: null, variables: null, nextActivityId: null })).version).toBe(1);
  expect((await api.tool('start_process', { processCode: null })).error.message).toMatch(
    /processCode is required/,
  );
  for (const params of [{ name: 'list_processes' }, { name: 'list_processes', arguments: null }]) {
    expect((await api.rpc('tools/call', params)).body.result.structuredContent.data).toHaveLength(2);
  }
});

test('a call is answered alike by itself and in a batch, also with a null progress token', async () => {
  const calls = [
    { name: 'list_processes', _meta: { progressToken: null } },
    { name: 'list_processes', arguments: { limt: 1 } },
    { name: 'no_such_tool' },
  ].map((params, id) => ({ jsonrpc: '2.0', id, method: 'tools/call', params }));
  const post = async (body) => (await api.send('POST', '/mcp', body)).body;
  const alone = await Promise.all(calls.map(post));
  expect(alone).toMatchObject([
    { result: { structuredContent: { data: [{}, {}] } } },
    { result: { isError: true } },
    { error: { code: -32602 } },
  ]);
  expect(await post(calls)).toEqual(alone);
});

test('toolCallId is dropped, and any other unknown argument is refused by name', async () => {
  expect((await api.tool('list_processes', { toolCallId: 'x' })).data).toHaveLength(2);
  expect((await api.tool('list_processes', { limt: 1 })).error.message).toBe(
    'limt is unknown. Did you mean "limit"?',
  );
});

test('input schemas hold no reference, union or format, yet the full schema is enforced', async () => {
  const keywords = new Set(inputSchemas.flatMap(Object.keys));
  expect([...keywords].filter((keyword) => /^(\$|x-|anyOf|oneOf|allOf|format|const)/.test(keyword))).toEqual(
    [],
  );
  expect(inputSchemas.filter((schema) => typeof schema.type !== 'string')).toEqual([]);
  const { error } = await api.tool('rich', { userId: 'sam', reference: 'r', on: '2026-02-30', size: 3 });
  expect(error.problems.map((problem) => problem.field)).toEqual(['on', 'size']);
});

test('every array has items, and every object has properties', () => {
  const lacking = (type, keyword) =>
    inputSchemas.filter((schema) => schema.type === type && !schema[keyword]);
  expect([...lacking('array', 'items'), ...lacking('object', 'properties')]).toEqual([]);
});

test('check warns of a tool name that is too long for Cursor', async () => {
  const folder = folderOf({
    'tools/long.yaml': { tools: [{ name: 'x'.repeat(54), operation: 'listProcesses' }] },
  });
  const command = run(['check', '--config', folder]);
  expect([await command.exited, command.output]).toEqual([
    0,
    expect.stringMatching(/long.yaml:2:5: warning: Cursor/),
  ]);
});

test('an error has no structuredContent, so a client that checks it still reads the error', async () => {
  const { client } = await connect('Streamable HTTP', api);
  const result = await client.callTool({
    name: 'get_process_instance',
    arguments: { processInstanceId: 404 },
  });
  expect(result).toEqual({
    isError: true,
    content: [{ type: 'text', text: expect.stringContaining('"code":"not_found"') }],
  });
  await expect(client.callTool({ name: 'run_proces' })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining('"run_process"'),
  });
});

test('a stream names the public URL, forbids buffering and sends comments', async () => {
  const stream = await api.open('GET', '/mcp/sse');
  expect(stream.headers).toMatchObject({
    'x-accel-buffering': 'no',
    'cache-control': 'no-cache, no-transform',
  });
  await clock.advance(15 * SECOND);
  await expect
    .poll(() => stream.text)
    .toMatch(
      /^event: endpoint\ndata: https:\/\/example.com\/signoff\/mcp\/message\?sessionId=.*\n\n: keep-alive/,
    );
  stream.close();
});

test('an expired, ended or unknown session is 404', async () => {
  const open = async () => ({
    'Mcp-Session-Id': (await api.rpc('initialize', hello('2025-06-18'))).headers['mcp-session-id'],
  });
  const [ended, expired] = [await open(), await open()];
  expect((await api.send('DELETE', '/mcp', undefined, ended)).status).toBe(204);
  await database.query('update signoff.mcp_sessions set expires_at = now() where id = $1', [
    expired['Mcp-Session-Id'],
  ]);
  for (const session of [ended, expired, { 'Mcp-Session-Id': 'unknown' }]) {
    expect((await api.rpc('ping', {}, session)).status).toBe(404);
    expect((await api.send('GET', '/mcp', undefined, session)).status).toBe(404);
  }
  expect(
    (await api.send('POST', '/mcp/message?sessionId=unknown', { jsonrpc: '2.0', id: 1, method: 'ping' }))
      .status,
  ).toBe(404);
});

test('OAuth probes get a JSON 404, and a 401 has a plain Bearer challenge', async () => {
  const anonymous = api.with({ 'X-Api-Key': '' });
  for (const [method, path] of [
    ['GET', '/.well-known/oauth-protected-resource/mcp'],
    ['GET', '/.well-known/oauth-authorization-server'],
    ['POST', '/register'],
  ]) {
    expect((await anonymous.send(method, path)).body).toMatchObject({ status: 404, code: 'not_found' });
  }
  const { status, headers } = await anonymous.rpc('ping');
  expect([status, headers['www-authenticate']]).toEqual([401, 'Bearer']);
});

test('a notification is 202 with no body', async () => {
  expect(
    await api.send('POST', '/mcp', { jsonrpc: '2.0', method: 'notifications/initialized' }),
  ).toMatchObject({ status: 202, text: '' });
});

test('a run that takes hours hands back its id at once', async () => {
  expect(await api.start('slow')).toMatchObject({
    runId: expect.any(String),
    status: 'running',
    waitingFor: [{ type: 'timer' }],
  });
});

test('what is not JSON-RPC gets a JSON-RPC error', async () => {
  const codeOf = async (body) => {
    const answer = await api.send('POST', '/mcp', body);
    return [answer.status, answer.body.error.code];
  };
  expect(await codeOf('{"jsonrpc"')).toEqual([400, -32700]);
  for (const body of ['', '[]', '{}', '5', '[1]'])
    expect([body, ...(await codeOf(body))]).toEqual([body, 400, -32600]);
  expect(await codeOf({ jsonrpc: '2.0', id: 1, method: 'nope' })).toEqual([200, -32601]);
  expect((await api.rpc('ping', {}, { 'MCP-Protocol-Version': '1999-01-01' })).status).toBe(400);
});
