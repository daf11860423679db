import { expect, test } from 'vitest';
import { formatProblem } from '../../src/base/problems.js';
import { loadConfig } from '../../src/config/load.js';
import { loadSpec } from '../../src/config/spec.js';
import { runTests } from '../../src/testing/suite.js';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';

const spec = await loadSpec();
const load = (files) => loadConfig(folderOf(files), spec, { env: {}, withoutSecrets: true });
const short = (problem) => formatProblem(problem).replace(/^.*folder-\w+\//, '');
const SPELLINGS = [
  '12E4',
  '10.10',
  '007',
  '4100.10',
  '0x1F',
  '0o17',
  '+49',
  '1.',
  '.50',
  '-0',
  '12E456',
  '1001',
  'True',
];

test.each(SPELLINGS)('%s keeps its spelling wherever text is expected', async (id) => {
  const config = await load({
    'server.yaml': `knowledge: { embeddings: { provider: none, queryPrefix: ${id} } }`,
    'people.yaml': `users: [{ id: ${id}, name: ${id}, roles: [${id}] }, { id: sam, manager: ${id} }]`,
    'connections.yaml': `connections: { m: { openai: "http://127.0.0.1", model: ${id}, apiKey: "k" } }`,
    'tools/t.yaml': `tools: [{ name: t, operation: searchKnowledge, title: ${id}, with: { query: ${id} } }]`,
    'processes/q.bpmn': bpmn('start > a > end', {}, 'q'),
    'processes/q.bind.yaml': `assign: { a: { users: ${id} } }
parameters: { code: { type: string, default: ${id}, options: [${id}, { value: x, label: ${id} }] } }`,
  });
  const [{ graph }] = config.processes;
  const { model } = config.operations.connections.get('m');
  const [user, sam] = config.people;
  const { default: preset, options } = graph.parameters.code;
  const tool = config.tools.get('t');
  const found = [
    ...[config.settings.knowledge.embeddings.queryPrefix, user.id, user.name, user.roles[0], sam.manager],
    ...[model, tool.title, tool.with.query.value, preset, options[0], options[1].label],
    graph.nodes.find((node) => node.id === 'a').by.users[0].value,
  ];
  expect(found).toEqual(found.map(() => id));
});

const CHILD = `code: child
parameters: { account: { type: string }, codes: { type: string, multiple: true }, amount: { type: number } }
steps:
  - { id: check, ask: { fields: { ledger: { type: string } } } }
  - { id: seen, set: { account: = input.account, codes: = input.codes, amount: = input.amount, ledger: = check.ledger } }`;

test('a test expects the input of a write as it is typed', async () => {
  const config = await load({
    'processes/p.yaml':
      'code: p\nsteps: [{ id: a, call: startProcess, with: { processCode: p, appInstanceId: 12E4 } }]',
    'tests/t.yaml': `tests:
  - name: t
    process: p
    starter: sam
    calls: [{ call: startProcess, result: {} }]
    expect: { writes: [{ input: { appInstanceId: 12E4 } }] }`,
  });
  expect(runTests(config).tests.map(({ failures }) => failures)).toEqual([[]]);
});

test('a test gives and expects ids as they are typed', async () => {
  const config = await load({
    'processes/child.yaml': CHILD,
    'tests/t.yaml': `tests:
  - name: t
    process: child
    starter: sam
    input: { account: 12E4, codes: [10.10, 1.0], amount: 19.90 }
    script: [{ answer: check, with: { ledger: 4100.10 } }]
    expect: { variables: { seen: { account: "12E4", codes: [10.10, "1.0"], amount: 19.90, ledger: 4100.10 } } }
  - name: another id
    process: child
    starter: sam
    input: { account: 4100.1 }
    script: [{ answer: check }]
    expect: { variables: { seen: { account: 4100.10 } } }`,
  });
  expect(runTests(config).tests.map(({ failures }) => failures.map(({ message }) => message))).toEqual([
    [],
    [expect.stringContaining('to be "4100.10", but got "4100.1"')],
  ]);
});

test('one anchor is text for one parameter and a number for another, also through a merge', async () => {
  const { processes } = await load({
    'processes/child.yaml': CHILD,
    'processes/parent.yaml': `code: parent
steps:
  - { id: a, process: child, with: &shared { account: &price 10.10, amount: *price } }
  - { id: b, process: child, with: { <<: *shared, codes: [*price] } }`,
  });
  const { variables } = processes[1].graph.nodes.find(({ id }) => id === 'b');
  expect([variables.account.value, variables.amount.value, variables.codes.items[0].value]).toEqual([
    '10.10',
    10.1,
    '10.10',
  ]);
});

test('where nothing asks for text it is a number, with a warning, and a key is always text', async () => {
  const { people, warnings } = await load({
    'people.yaml': 'users:\n  - id: sam\n    attributes: { centre: 4100.10, limit: 99.5, 1.10: a, 1.1: b }',
    'processes/p.yaml': 'code: p\nsteps:\n  - id: a\n    set: { ids: [12E4] }',
  });
  expect(people[0].attributes).toEqual({ centre: 4100.1, limit: 99.5, '1.10': 'a', 1.1: 'b' });
  expect(warnings.map(short)).toEqual([
    'people.yaml:3:19: 4100.10 is read as the number 4100.1. Put quotes around it if it is text, or else write 4100.1.',
    expect.stringContaining('p.yaml:4:18: 12E4 is read as the number 120000.'),
  ]);
});

test.each([
  [{ 'server.yaml': 'apiKey: false' }, 'apiKey must be text'],
  [
    {
      'processes/p.yaml':
        'code: p\nparameters: { n: { type: number, max: 12345678901234567.89 } }\nsteps: [{ id: a, set: {} }]',
    },
    'max must be a number',
  ],
])('what cannot be meant as it is read is refused (%#)', async (files, cause) => {
  await expect(load(files)).rejects.toMatchObject({
    problems: [{ message: expect.stringContaining(cause) }],
  });
});
