import { expect, onTestFinished, test } from 'vitest';
import { formatProblem } from '../../src/base/problems.js';
import { environment } from '../../src/cli/environment.js';
import { loadConfig } from '../../src/config/load.js';
import { loadSpec } from '../../src/config/spec.js';
import { runTests } from '../../src/testing/suite.js';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';

const spec = await loadSpec();
const load = (files) => loadConfig(folderOf(files), spec, { env: {}, withoutSecrets: true });
const short = (problem) => formatProblem(problem).replace(/^.*folder-\w+\//, '');
const steps = (...lines) => ({
  'processes/p.yaml': `code: p\nsteps:\n  - id: a\n    ${lines.join('\n    ')}\n`,
});
const bind = (text) => ({
  'processes/q.bpmn': bpmn('start > a > end', {}, 'q'),
  'processes/q.bind.yaml': text,
});
const api = (name, text) => ({
  'connections.yaml': `connections: { erp: { openapi: ${name}, url: "http://127.0.0.1" } }`,
  [name]: text,
});

test('a quorum is read in quotes, and in any letter case', async () => {
  const { processes } = await load({
    ...steps('approve: { title: A, by: { users: [x, y] }, quorum: "2" }'),
    ...bind('assign: { a: { users: [x, y], quorum: All } }'),
  });
  expect(processes.map(({ graph }) => graph.nodes.find(({ id }) => id === 'a').countersign.quorum)).toEqual([
    { kind: 'all' },
    { kind: 'count', count: 2 },
  ]);
});

test('a default in quotes has the type of its field', async () => {
  const [{ graph }] = (await load(bind('parameters: { n: { type: number, default: "2.5" } }'))).processes;
  expect(graph.parameters.n.default).toBe(2.5);
});

test("an OpenAPI document's bounds and flags are read in quotes, and as yes and no", async () => {
  const document = `openapi: 3.0.3
paths:
  /:
    post:
      operationId: pay
      parameters:
        - { name: tags, in: query, required: no, explode: "false", schema: { type: array } }
      requestBody:
        required: yes
        content:
          application/json:
            schema:
              additionalProperties: "false"
              required: [amount]
              properties: { amount: { type: number, maximum: "1000.5" }, id: { readOnly: "true" } }`;
  const { input, encoding } = (await load(api('erp.yaml', document))).operations.get('erp.pay');
  expect([input, encoding.parameters[0].explode]).toEqual([
    {
      type: 'object',
      properties: { tags: { type: 'array' }, amount: { type: 'number', maximum: 1000.5 } },
      required: ['amount'],
      additionalProperties: false,
    },
    false,
  ]);
});

test('no-break spaces in an expression are spaces, and empty text and maps are left out', async () => {
  const config = await load({
    ...steps('title:', 'set: { x: "=\u00A01\u00A0+\u00A02", y: "{{\u00A0starter.id\u00A0}}" }'),
    'people.yaml': 'users:\n  - id: sam\n    manager:\n',
    'tests/t.yaml':
      'tests:\n  - { name: t, process: p, starter: sam, input: , calls: , expect: { variables: { a: { x: 3, y: sam } } } }',
  });
  expect(runTests(config).tests).toMatchObject([{ failures: [] }]);
});

test.each([
  [steps('approve:', '  title: A', '  by:'), 'processes/p.yaml:6:7: steps.0.approve.by has no value.'],
  [steps('if:', 'set: { x: 1 }'), 'processes/p.yaml:4:5: steps.0.if has no value.'],
  [bind('assign:\n  a:\n    users: [x, y]\n    quorum:'), 'q.bind.yaml:4:5: assign.a.quorum has no value.'],
  [
    { 'people.yaml': '```yaml\nusers: []\n```\n' },
    'people.yaml:1:1: This is the fence of a Markdown code block.',
  ],
  [api('a.json', '```json\n{}\n```\n'), 'a.json:1:1: This is the fence of a Markdown code block.'],
  [api('a.json', '{\n\t"openapi": "3.1.0",\n}'), 'a.json:3:1: Expected double-quoted property name'],
  [api('a.yaml', 'openapi:\u00A03.1.0\ninfo: {}\n'), 'a.yaml:1:9: This is a tab or a special space'],
  [api('a.yaml', 'openapi: 3.1.0\ninfo: {}\ninfo: {}\n'), 'a.yaml:3:1: duplicated mapping key.'],
  [api('a.yaml', ''), 'a.yaml:1:1: The file is empty.'],
])('a slip is refused at its place, with its cause (%#)', async (files, text) => {
  const { problems } = await load(files).catch((error) => error);
  expect(problems?.map(short)).toEqual([expect.stringContaining(text)]);
});

test('an empty server.yaml gets a warning', async () => {
  expect((await load({ 'server.yaml': '' })).warnings.map(short)).toEqual([
    'server.yaml:1:1: The file is empty.',
  ]);
});

test('a # that would cut a value of .env short is refused, and the value is not shown', () => {
  const home = process.cwd();
  onTestFinished(() => process.chdir(home));
  process.chdir(folderOf({ '.env': 'QUOTED="x#y"\nNOTED=1 # One\n' }));
  expect(environment()).toMatchObject({ QUOTED: 'x#y', NOTED: '1' });
  process.chdir(folderOf({ '.env': 'MCP_API_KEY=top#secret\n' }));
  expect(environment).toThrow(
    /^.env: MCP_API_KEY has a #. Put quotes around the value, or a space before a comment.$/,
  );
});
