import { expect, test } from 'vitest';
import { MIGRATION_COUNT } from '../../src/db/migrations.js';
import { bpmn, catches, timer } from '../support/model.js';
import { PEOPLE } from '../support/projects.js';
import { serve } from '../support/server.js';

const { api, database, logs, store, close } = await serve({
  'people.yaml': PEOPLE,
  'processes/p.bpmn': bpmn('start > a > end'),
  'processes/nap.bpmn': bpmn('start > pause > end', { pause: catches(timer('PT1H')) }, 'nap'),
});
const logged = (traceId) => logs.map((line) => JSON.parse(line)).filter((entry) => entry.traceId === traceId);

test("a request's id is in its answer, its log lines, its errors and its audit events", async () => {
  const traced = api.with({ 'X-Request-Id': 'from-the-proxy' });
  const run = await traced.start('p');
  const { data } = await api.get(`/api/audit?runId=${run.runId}`);
  expect(data.map(({ traceId }) => traceId)).toEqual(['from-the-proxy', 'from-the-proxy']);
  expect(logged('from-the-proxy').map(({ msg }) => msg)).toEqual(['tool call', 'request']);

  const { headers, body } = await api.send('GET', '/api/runs/999', undefined, {
    'X-Request-Id': 'not "usable"',
  });
  expect([body.traceId, logged(body.traceId)]).toMatchObject([headers['x-request-id'], [{ status: 404 }]]);
  expect(body.traceId).toMatch(/^[\da-f-]{36}$/);
  expect((await traced.send('POST', '/mcp', '{')).body.error.data.traceId).toBe('from-the-proxy');
});

test('a failure of the server gives a model the id under which its cause is logged', async () => {
  await database.query('alter table signoff.processes rename to gone');
  const { error } = await api.tool('list_processes');
  await database.query('alter table signoff.gone rename to processes');
  expect(error.code).toBe('internal');
  expect(logged(error.traceId)[0].err.message).toMatch(/does not exist/);
});

test("/metrics takes runs.read_all, and no label holds a caller's text", async () => {
  await api.start('nap');
  await api.tool('get_process_instance', { processInstanceId: 999 });
  await api.rpc('tools/call', { name: 'made_up' });
  await api.send('GET', '/made/up');
  const callers = [api.with({ 'X-Api-Key': '' }), await api.account('sam')];
  expect(await Promise.all(callers.map(async (caller) => (await caller.get('/metrics')).status))).toEqual([
    401, 403,
  ]);

  const { text, headers } = await (await api.account('sam', { permissions: ['runs.read_all'] })).send(
    'GET',
    '/metrics',
  );
  expect(headers['content-type']).toMatch(/^text\/plain; version=0.0.4/);
  expect(text.split('\n')).toEqual(
    expect.arrayContaining([
      'signoff_database_up 1',
      'signoff_runs{status="waiting_for_input"} 1',
      'signoff_runs{status="incident"} 0',
      'signoff_jobs{queue="signals",state="scheduled"} 1',
      'signoff_job_overdue_seconds{queue="signals"} 0',
      'signoff_mcp_sessions 0',
      'signoff_tool_calls_total{tool="start_process",outcome="ok"} 2',
      'signoff_tool_calls_total{tool="get_process_instance",outcome="not_found"} 1',
      'signoff_http_request_duration_seconds_count{route="/api/runs/:processInstanceId",method="GET",status="404"} 1',
      expect.stringMatching(/^process_resident_memory_bytes \d+$/),
    ]),
  );
  expect(text).not.toContain('made');
});

test('a database that a newer release has upgraded is refused', async () => {
  await database.query('insert into signoff.migrations values ($1)', [MIGRATION_COUNT + 1]);
  await close();
  await expect(serve({}, { store })).rejects.toThrow(/written by a newer release/);
});
