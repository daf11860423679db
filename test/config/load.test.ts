import { expect, test } from 'vitest';
import { formatProblem } from '../../src/base/problems.js';
import { loadConfig, PACKAGED_CONFIG } from '../../src/config/load.js';
import { loadSpec } from '../../src/config/spec.js';
import { folderOf } from '../support/files.js';
import { bpmn, service } from '../support/model.js';

const spec = await loadSpec();
const load = (files, sources) => loadConfig(folderOf(files), spec, { env: {}, ...sources });
const short = (problem) => formatProblem(problem).replace(/^.*folder-\w+\//, '');
const errors = (files, sources) =>
  load(files, sources).then(
    () => [],
    (error) => error.problems.map(short),
  );
const tool = (lines) => ({
  'tools/t.yaml': `tools:\n  - name: t\n    operation: startProcess\n    ${lines.join('\n    ')}\n`,
});
const bind = (text) => ({
  'processes/p.bpmn': bpmn('start > review > pay > end', { pay: service }),
  'processes/p.bind.yaml': text,
});

test('the example loads with no warning, and an empty folder has just the packaged tools', async () => {
  const [example, empty] = [await loadConfig(PACKAGED_CONFIG, spec, { env: {} }), await load({})];
  expect([example.warnings, empty.people, empty.processes]).toEqual([[], [], []]);
  expect([...empty.tools.keys()]).toEqual([...example.tools.keys()]);
  expect(empty.settings).toMatchObject({
    port: 5100,
    host: '127.0.0.1',
    rateLimit: { permitLimit: 100, windowMinutes: 1 },
    mcp: { keepAliveSeconds: 15 },
  });
});

test.each([
  [
    { 'server.yaml': 'port: 1\nratelimit: {}' },
    'server.yaml:2:1: ratelimit is unknown. Did you mean "rateLimit"?',
  ],
  [{ 'server.yaml': 'port: many' }, 'server.yaml:1:1: port must be an integer, not "many".'],
  [{ 'server.yaml': 'port: 1\nport: 2' }, 'server.yaml:2:1: The key port is given twice.'],
  [{ 'server.yaml': 'tools:\n\tdisable: []' }, 'server.yaml:2:1: This is a tab or a special space'],
  [{ 'server.yaml': 'port:\u00A01\nhost: x' }, 'server.yaml:1:6: This is a tab or a special space'],
  [
    { 'server.yaml': 'on:\n  run.ended: { call: getRunningTasks }' },
    'server.yaml:2:3: A hook has no user of its own',
  ],
  [
    { 'server.yaml': 'port: 1\n  host: x' },
    'server.yaml:1:7: Nested mappings are not allowed in compact mappings. Check the indentation',
  ],
  [{ 'server.yaml': '- a' }, 'server.yaml:1:1: The file must be a map'],
  [{ 'server.yaml': 'apiKey: ${ABSENT}' }, 'server.yaml:1:1: The environment variable ABSENT is not set.'],
  [
    { 'server.yaml': 'tools: { disable: [run_proces] }' },
    'server.yaml:1:20: There is no tool "run_proces". Did you mean "run_process"?',
  ],
  [
    { 'server.yaml': 'knowledge: { embeddings: { provider: openai } }' },
    'server.yaml:1:14: The provider openai needs a url and a model.',
  ],
  [
    { 'server.yaml': 'on:\n  task.created: { call: runProcess, with: { taskId: 1 } }' },
    'server.yaml:2:19: runProcess is for people and administrators',
  ],
  [
    { 'server.yaml': 'on:\n  run.ended:\n    call: searchKnowledge\n    with: { query: = run.stat }' },
    'server.yaml:4:13: run has no "stat". Did you mean "status"?',
  ],
  [{ 'people.yaml': 'users: [{ id: a }, { id: a }]' }, 'people.yaml:1:22: The user "a" is listed twice.'],
  [
    { 'people.yaml': Buffer.from('users: [{ id: caf\xe9 }]', 'latin1') },
    'people.yaml:1:1: The file is not UTF-8 text.',
  ],
  [
    { 'people.yaml': `# ${'x'.repeat(2_100_000)}` },
    'people.yaml:1:1: The size of the file is over the limit of 2097152 (limits.yamlBytes).',
  ],
  [
    { 'people.yaml': `a: &a [1]\nb: &b [${'*a,'.repeat(50)}]\nc: [${'*b,'.repeat(50)}]` },
    'people.yaml:1:1: Excessive alias count',
  ],
  [
    tool(['with: { procesCode: x }']),
    'tools/t.yaml:4:13: startProcess has no input "procesCode". Did you mean "processCode"?',
  ],
  [tool(['with: { version: latest }']), 'tools/t.yaml:4:13: version must be an integer'],
  [
    tool(['with:', '  processCode: = inpt.x']),
    'tools/t.yaml:5:7: The name "inpt" is unknown here. Did you mean "input"?',
  ],
  [tool(['with:', '  processCode: = 1 +']), 'tools/t.yaml:5:7: The expression "= 1 +" cannot be read'],
  [tool(['with:', '  processCode: {{ input.x }}']), 'tools/t.yaml:5:20: YAML reads {{ as a map. Put quotes'],
  [tool(['with: { processCode: = max(1, 2) }']), 'put quotes around the expression'],
  [
    tool(['parameters: { processCode: { type: string } }']),
    'startProcess needs appInstanceId. Add it under with.',
  ],
  [
    tool(['parameters: { n: { type: integer, default: x } }']),
    'tools/t.yaml:4:39: This value of n must be an integer',
  ],
  [tool(['parameters: { a: { type: object, fields: { b: { type: strng } } } }']), 'Did you mean "string"?'],
  [
    bind('assign:\n  reviw: { user: x }'),
    'processes/p.bind.yaml:2:3: "reviw" is not the id of a task in the diagram. Did you mean "review"?',
  ],
  [bind('steps:\n  pay: { call: erp.pay }'), 'processes/p.bind.yaml:2:10: There is no operation "erp.pay".'],
  [
    bind('tasks:\n  review: { due: 2 days }'),
    'processes/p.bind.yaml:2:13: "2 days" is not an ISO 8601 duration',
  ],
  [{ ...bind(''), 'processes/q.bind.yaml': '' }, 'processes/q.bind.yaml:1:1: It binds no diagram.'],
  [
    { ...bind(''), 'processes/q.bpmn': bpmn('start > end') },
    'The process "p" is already defined in processes/p.bpmn.',
  ],
  [
    { 'processes/p.bpmn': bpmn('start > a ?1 +* 2 > end') },
    'processes/p.bpmn:8:1: sequenceFlow "a-end-1" has a condition, "1 +* 2", that cannot be read',
  ],
])('a mistake is reported at its place (%#)', async (files, expected) => {
  expect((await errors(files)).join('\n')).toContain(expected);
});

test('all mistakes are reported together', async () => {
  expect(
    await errors({ 'server.yaml': 'prt: 1\nhst: x', 'people.yaml': 'users: 5', ...tool(['titel: x']) }),
  ).toHaveLength(4);
});

test('a flag beats the environment, which beats the file', async () => {
  const files = {
    'server.yaml': 'port: 1\nhost: "${H}"\nrateLimit: { permitLimit: 1, by: key }\napiKey: "${NONE:-}"',
  };
  const env = { PORT: '2', H: 'a: b', RateLimit__PermitLimit: '7', DB_CONNECTION: 'Host=db' };
  expect((await load(files, { env })).settings).toMatchObject({
    port: 2,
    host: 'a: b',
    rateLimit: { permitLimit: 7, by: 'key' },
    databaseUrl: 'Host=db',
  });
  expect((await load(files, { env, flags: { port: '3' } })).settings.port).toBe(3);
  expect(await errors({}, { env: { PORT: 'x' } })).toEqual(['PORT: port must be an integer, not "x".']);
  expect((await load(files, { withoutSecrets: true })).settings.host).toBe('127.0.0.1');
});

test('a file as people save it reads as a clean one', async () => {
  const clean = await load({ 'people.yaml': 'users:\n  - { id: "007", roles: ["10"] }\n' });
  expect(
    (await load({ 'People.YML': '\uFEFF---\r\n\r\nusers:\r\n  - { id: 007, roles: [10], email: }  \r\n' }))
      .people,
  ).toEqual(clean.people);
  expect((await load({ 'peopel.yaml': '' })).warnings.map(short)).toEqual([
    expect.stringContaining('Did you mean "people.yaml"?'),
  ]);
});

test('a tool replaces the packaged one of its name, and disable leaves one out', async () => {
  const { tools } = await load({
    'server.yaml': { tools: { disable: ['reject_process'] } },
    'tools/t.yaml': {
      tools: [{ name: 'start_process', operation: 'startProcess', with: { processCode: 'leave' } }],
    },
  });
  expect([tools.has('reject_process'), tools.get('start_process').input.required]).toEqual([
    false,
    ['appInstanceId'],
  ]);
});
