import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { describe, expect, test } from 'vitest';
import { connect } from '../support/clients.js';
import {
  accept,
  approve,
  ask,
  clientOf,
  endpointOf,
  INTERVIEW,
  join,
  NEW,
  OLD,
  PEOPLE,
  project,
  REVISIONS,
  restOf,
  text,
} from '../support/projects.js';
import { serve } from '../support/server.js';

const RICH = {
  size: { type: 'integer', options: [{ value: 1, label: 'Small' }, 2], default: 2 },
  on: { type: 'date', required: true },
  at: { type: 'time' },
  address: { type: 'object', fields: { city: text } },
  tags: { type: 'string', multiple: true, options: ['x', 'y'] },
};
const ENTRYPOINTS = [
  INTERVIEW,
  { id: 'confirm', steps: [approve('sure')], output: { comment: '= sure.comment' } },
  { id: 'rich', steps: [ask('q', RICH)], output: { q: '= q', weekday: '= q.on.weekday' } },
  { id: 'with_file', steps: [ask('q', { scan: { type: 'file' } })] },
  { id: 'with_list', steps: [ask('q', { names: { type: 'string', multiple: true } })] },
  { id: 'managed', steps: [approve('boss', { by: { manager: true } })] },
  { id: 'filed', async: true, steps: [approve('boss', { by: { manager: true } })] },
  { id: 'endless', steps: [{ ...ask('q'), next: 'q' }] },
  { id: 'nested', steps: [{ id: 'inner', call: 'other.one' }], output: { q: '= inner.q' } },
];
const FILES = {
  'people.yaml': PEOPLE,
  'server.yaml': { limits: { questionsPerCall: 9 } },
  'projects/a.yaml': project('a', ENTRYPOINTS, { runTools: true, related: { other: 'b' } }),
  'projects/b.yaml': project('b', [{ id: 'one', steps: [ask('q')], output: { q: '= q.q' } }], {
    related: { a: 'a' },
  }),
  'tools/t.yaml': { tools: [{ name: 'talk', entrypoint: { project: 'a', id: 'interview' } }] },
};
const { api } = await serve(FILES);
const sam = await api.account('sam', { projects: ['a'] });
const rest = restOf(sam, 'a');
const ANSWERS = [accept({ name: 'Sam' }), accept({ years: 30 }), accept({ approved: true })];
const OUTPUT = { name: 'Sam', years: 30, by: 'sam' };

describe.each(REVISIONS)('on %s', (revision) => {
  const answering = (answer) => join(revision, sam, endpointOf('a'), { answer });

  test('one call passes through two questions and an approval on one run', async () => {
    const before = await rest.count();
    const { call, forms } = await answering(ANSWERS);
    const result = await call('interview');
    expect([result.status, result.output, await rest.count()]).toEqual(['success', OUTPUT, before + 1]);
    expect(forms.map(({ message, requestedSchema }) => [message, requestedSchema.required])).toEqual([
      ['name?', ['name']],
      ['age?', ['years']],
      ['sure?', ['approved']],
    ]);
    const { data } = await sam.get(`/api/audit?runId=${result.runId}`);
    const asked = ['mcp.resume.asked', 'mcp.resume.accepted'];
    expect(data.map(({ type }) => type).filter((type) => type.startsWith('mcp.'))).toEqual([
      'mcp.tool.called',
      ...asked,
      ...asked,
      ...asked,
      'mcp.tool.answered',
    ]);
  });

  test('an entrypoint that is a tool on /mcp asks in the same way', async () => {
    expect((await (await join(revision, sam, '/mcp', { answer: ANSWERS })).call('talk')).output).toEqual(
      OUTPUT,
    );
  });

  test('a form is flat, and its answer gets the types of its fields back', async () => {
    const { call, forms } = await answering([
      accept({ size: '1', on: '2026-08-28', at: '', 'address.city': 'Oslo', tags: ['y'] }),
    ]);
    expect((await call('rich')).output).toEqual({
      q: { size: 1, on: '2026-08-28', at: null, address: { city: 'Oslo' }, tags: ['y'] },
      weekday: 5,
    });
    expect(forms[0].requestedSchema).toEqual({
      type: 'object',
      required: ['on'],
      properties: {
        size: {
          type: 'string',
          oneOf: [
            { const: '1', title: 'Small' },
            { const: '2', title: '2' },
          ],
          default: '2',
        },
        on: { type: 'string', format: 'date' },
        at: { type: 'string', description: 'Written like 14:30:00.' },
        'address.city': { type: 'string', minLength: 1 },
        tags: { type: 'array', items: { type: 'string', enum: ['x', 'y'] } },
      },
    });
  });

  test('an answer that is not valid is asked again with the cause, and after three the run waits', async () => {
    const corrected = await answering([ANSWERS[0], accept({ years: -1 }), ...ANSWERS.slice(1)]);
    expect((await corrected.call('interview')).output).toEqual(OUTPUT);
    expect(corrected.forms[2].message).toMatch(/^age\?.*years must be >= 0/s);

    const stubborn = await answering(() => accept({}));
    expect(await stubborn.call('confirm')).toMatchObject({
      status: 'waiting_for_input',
      error: { code: 'interaction_required' },
    });
    expect(stubborn.forms).toHaveLength(3);
  });

  test.each([
    ['confirm', { action: 'decline' }, 'refused', 'refused'],
    ['confirm', accept({ approved: false }), 'refused', 'refused'],
    ['interview', { action: 'decline' }, 'cancelled', 'cancelled'],
    ['confirm', { action: 'cancel' }, 'waiting_for_input', 'interaction_required'],
    ['interview', { action: 'cancel' }, 'waiting_for_input', 'interaction_required'],
  ])('%s, answered with %j, is %s', async (tool, answer, status, code) => {
    const result = await (await answering([answer])).call(tool);
    expect([result.error.code, (await rest.get(`/runs/${result.runId}`)).status]).toEqual([code, status]);
  });

  test.each(['with_file', 'with_list', 'managed'])(
    '%s cannot be a form, so it is interaction_required',
    async (tool) => {
      const { call, forms } = await answering(() => accept({ approved: true }));
      const result = await call(tool);
      expect([result.status, result.error.code, forms]).toEqual([
        'waiting_for_input',
        'interaction_required',
        [],
      ]);
      expect(Object.keys(result.error.pendingInput)).toEqual(['taskId', 'title', 'fields']);
    },
  );

  test("with async, someone else's task is a normal result, and run_process finishes it", async () => {
    const result = await (await answering()).call('filed');
    expect([result.status, result.error]).toEqual(['waiting_for_input', undefined]);
    const mia = await api.account('mia');
    const { taskId } = result.pendingInput;
    expect((await mia.tool('run_process', { taskId })).error.message).toMatch(/Set approvalStatus/);
    expect(await mia.must('run_process', { taskId, approvalStatus: 'agreed' })).toMatchObject({
      status: 'success',
      variables: { input: {}, output: {} },
    });
  });

  test("a related project's question is the caller's too", async () => {
    expect((await (await answering([accept({ q: 'deep' })])).call('nested')).output).toEqual({ q: 'deep' });
  });

  test('a call asks only so many questions', async () => {
    const { call, forms } = await answering(() => accept({ q: 'again' }));
    const { code, message } = (await call('endless')).error;
    expect([code, forms.length]).toEqual(['interaction_required', 9]);
    expect(message).toContain('limits.questionsPerCall');
  });

  test('the run tools read, answer and cancel a run, and no tool call of the starting key confirms it', async () => {
    const { call, tools } = await answering();
    expect(tools.slice(ENTRYPOINTS.length).map(({ name }) => name)).toEqual([
      'get_run',
      'answer_run',
      'cancel_run',
      'create_upload',
    ]);
    const { runId, error } = await call('interview');
    const answer = (taskId, values) => call('answer_run', { runId, taskId, values });
    await expect(answer(error.pendingInput.taskId, { nam: 'x' })).rejects.toMatchObject({ code: -32602 });
    const second = await answer(error.pendingInput.taskId, { name: 'Sam' });
    const { taskId } = (await answer(second.pendingInput.taskId, { years: '30' })).pendingInput;
    expect((await answer(taskId, { approved: true })).error.code).toBe('forbidden');
    expect((await sam.tool('run_process', { taskId, approvalStatus: 'agreed' })).error.code).toBe(
      'forbidden',
    );
    expect((await call('get_run', { runId })).pendingInput.title).toBe('sure?');
    expect((await call('cancel_run', { runId })).status).toBe('cancelled');
  });

  test('with a client that cannot elicit, the run is finished over REST after a restart', async () => {
    const first = await serve(FILES);
    const key = await first.api.account('sam', { projects: ['a'] });
    let run = await (await join(revision, key, endpointOf('a'))).call('interview');
    expect(run.error).toMatchObject({
      code: 'interaction_required',
      pendingInput: { title: 'name?', fields: { name: text } },
    });
    await first.close();
    const after = restOf(
      { url: (await serve(FILES, { store: first.store })).url, headers: key.headers },
      'a',
    );
    const { runId } = run;
    for (const { content } of ANSWERS) run = await after.answer(run, content);
    expect(run).toMatchObject({ runId, status: 'success', output: OUTPUT, source: 'mcp' });
  });

  test('a replayed answer does nothing', async () => {
    const sent = [];
    const recording = (url, init) => {
      if (/"action"/.test(init?.body)) sent.push([url, { ...init, signal: undefined }]);
      return fetch(url, init);
    };
    const replay = async (change = (body) => body) =>
      (await fetch(sent[0][0], { ...sent[0][1], body: change(sent[0][1].body) })).text();
    let shown = 0;
    const answer = async () => {
      if (shown > 0) await replay((body) => body.replace('"Sam"', '"Mallory"'));
      if (shown > 0) await replay((body) => body.replace('"accept"', '"decline"'));
      return ANSWERS[shown++];
    };
    const before = await rest.count();
    const result = await (await join(revision, sam, endpointOf('a'), { answer, fetch: recording })).call(
      'interview',
    );
    await replay();
    const { data } = await sam.get(`/api/audit?runId=${result.runId}`);
    expect([
      result.output,
      await rest.count(),
      data.map(({ type }) => type).filter((type) => /agreed|submitted/.test(type)),
    ]).toEqual([OUTPUT, before + 1, ['task.submitted', 'task.submitted', 'task.agreed']]);
  });
});

test('request state is good only for the key and the tool that it was given to, and unchanged', async () => {
  const other = await api.account('sam', { projects: ['a'] });
  const changes = [
    (init) =>
      new Headers(init.headers).has('authorization') && {
        headers: { ...Object.fromEntries(new Headers(init.headers)), authorization: `Bearer ${other.key}` },
      },
    (init) => ({
      headers: { ...Object.fromEntries(new Headers(init.headers)), 'mcp-name': 'rich' },
      body: init.body.replace('"confirm"', '"rich"'),
    }),
    (init) => ({ body: init.body.replace('"requestState":"v1.e', '"requestState":"v1.f') }),
  ];
  for (const change of changes) {
    const changing = (url, init) =>
      fetch(url, /requestState/.test(init.body) ? { ...init, ...change(init) } : init);
    const { call } = await join(NEW, sam, endpointOf('a'), {
      answer: [accept({ approved: true })],
      fetch: changing,
    });
    await expect(call('confirm')).rejects.toMatchObject({ code: -32602 });
    expect((await rest.newest()).status).toBe('waiting_for_input');
  }
});

test('a form is taken back when its task is answered elsewhere', async () => {
  const answer = async () => {
    await rest.answer(await rest.get(`/runs/${(await rest.newest()).runId}`), {
      approved: true,
      comment: 'over REST',
    });
    return new Promise(() => {});
  };
  expect((await (await join(OLD, sam, endpointOf('a'), { answer })).call('confirm')).output).toEqual({
    comment: 'over REST',
  });
});

test('2025-06-18 gets no multi-select form', async () => {
  const older = (url, init) => fetch(url, { ...init, body: init.body?.replace(OLD, '2025-06-18') });
  const { call, forms } = await join(OLD, sam, endpointOf('a'), { answer: ANSWERS, fetch: older });
  expect([(await call('rich')).error.code, forms]).toEqual(['interaction_required', []]);
  expect((await call('interview')).output).toEqual(OUTPUT);
});

test('the 2024 transport carries questions too', async () => {
  const { client, call } = clientOf(OLD, ANSWERS);
  await client.connect(
    new SSEClientTransport(new URL(`${api.url}/mcp/sse`), { requestInit: { headers: sam.headers } }),
  );
  expect((await call('talk')).output).toEqual(OUTPUT);
});

test('on /mcp an entrypoint is listed only to a key that has its project, and takes userId and requestId', async () => {
  const [eve, admin] = [
    await connect('Streamable HTTP', await api.account('eve')),
    await connect('Streamable HTTP', api),
  ];
  expect((await eve.client.listTools()).tools.map(({ name }) => name)).not.toContain('talk');
  expect((await eve.call('talk')).error.code).toBe('forbidden');
  expect((await admin.call('talk', { nope: 1 })).error).toMatchObject({
    code: 'invalid_arguments',
    message: expect.stringContaining('nope'),
  });
  const twice = [
    await admin.call('talk', { userId: 'sam', requestId: 'r' }),
    await admin.call('talk', { userId: 'sam', requestId: 'r' }),
  ];
  expect([twice[1].runId, (await rest.get(`/runs/${twice[0].runId}`)).startedBy]).toEqual([
    twice[0].runId,
    'sam',
  ]);
});
