import { expect, test } from 'vitest';
import { breakingChangesBetween } from '../../src/cli/folder/breaking-changes.js';
import { loadConfig } from '../../src/config/load.js';
import { BANK_API } from '../support/bank.js';
import { drawn, filesWith, PAY, yaml } from '../support/company.js';
import { folderOf } from '../support/files.js';
import { service } from '../support/model.js';
import { ask, project } from '../support/projects.js';
import { spec } from '../support/server.js';

const ORDER = { type: 'object', fields: { total: { type: 'number' } } };
const PARAMETERS = { order: ORDER, lines: { ...ORDER, multiple: true }, free: { type: 'object' } };
const answering = (operationId, schema) => ({
  get: { operationId, responses: { 200: { content: { 'application/json': { schema } } } } },
});
const listed = { type: 'object', properties: { total: { type: 'number' } } };
const API = {
  ...BANK_API,
  paths: {
    ...BANK_API.paths,
    '/closed': answering('closed', { ...listed, additionalProperties: false }),
    '/open': answering('open', listed),
  },
};
const load = (files, connections) =>
  loadConfig(
    folderOf(filesWith({ url: 'http://127.0.0.1:1' }, { 'apis/bank.yaml': API, ...files }, connections)),
    spec,
    { env: {} },
  );

async function problemsOf(files) {
  const { problems = [], warnings = [] } = await load(files).catch((error) => error);
  return [
    ...problems.map(({ message }) => `error: ${message}`),
    ...warnings.map(({ message }) => `warning: ${message}`),
  ];
}

const paying = (amount, before = [], more = {}) =>
  yaml('p', [...before, { ...PAY, with: { amount }, ...more }], PARAMETERS);
const bound = (amount, look = { call: 'bank.closed' }) =>
  drawn(
    'p',
    'start > look > pay > end',
    { look: service },
    { parameters: PARAMETERS, steps: { look, pay: { call: 'bank.pay', with: { amount } } } },
  );
const lacks = (path) => `error: ${path} has no "totl". Did you mean "total"?`;

test.each([
  ['a parameter', paying('= input.order.totl'), [lacks('input.order')]],
  ['an item of a list', paying('= sum(input.lines[total > 0].totl)'), [lacks('input.lines')]],
  ['the item of each', paying('= item.totl', [], { each: '= input.lines' }), [lacks('item')]],
  ['an answer', paying('= form.order.totl', [ask('form', { order: ORDER })]), [lacks('form.order')]],
  [
    'a computed map',
    paying('= made.order.totl', [{ id: 'made', set: { order: '= input.order' } }]),
    [lacks('made.order')],
  ],
  [
    'a result that has no other fields',
    paying('= look.totl', [{ id: 'look', call: 'bank.closed' }]),
    [lacks('look')],
  ],
  [
    'a result that may have others',
    paying('= look.totl', [{ id: 'look', call: 'bank.open' }]),
    ['warning: look has no "totl" in its OpenAPI document. Did you mean "total"?'],
  ],
  [
    'a harmless call',
    paying('= input.order.totl', [], { harmless: true }),
    [lacks('input.order').replace('error', 'warning')],
  ],
  ['an object with no listed fields', paying('= input.free.totl + input.order.total'), []],
  ["a diagram's parameter", bound('= order.totl'), [lacks('order')]],
  ["a diagram's result", bound('= look.totl'), [lacks('look')]],
  [
    "a diagram's mapped output",
    bound('= found.totl', { call: 'bank.closed', output: { found: '= result' } }),
    [lacks('found')],
  ],
  [
    "a tool's parameter",
    {
      'tools/t.yaml': {
        tools: [
          {
            name: 't',
            operation: 'bank.pay',
            parameters: PARAMETERS,
            with: { amount: '= input.order.totl' },
          },
        ],
      },
    },
    [lacks('input.order')],
  ],
  [
    'a part of a body',
    yaml('p', [{ ...PAY, with: { to: 'x' } }]),
    ['error: bank.pay needs amount. Add it under with.'],
  ],
])("a misspelt path in a write's input is found in %s", async (_, files, problems) => {
  expect(await problemsOf(files)).toEqual(problems);
});

test.each([
  ['input.order', 1],
  ['= "one"', 1],
  ['= string(today())', 1],
  ['= starter.id', 0],
  ['{{ input.order.total }}', 0],
])("an entrypoint's key must read input or starter: %s", async (key, errors) => {
  const problems = await problemsOf({
    'projects/a.yaml': project('a', [{ id: 'e', parameters: PARAMETERS, key, steps: [ask('why')] }]),
  });
  expect(
    problems.filter((problem) => problem.startsWith('error: This reads neither input nor starter')),
  ).toHaveLength(errors);
});

test('comparing folders reports a connection or an operation that runs under way still call', async () => {
  const calling = (call) => yaml('p', [{ ...PAY, call }]);
  const before = await load(
    { ...calling('old.pay'), ...yaml('q', [{ id: 'look', call: 'bank.open' }]) },
    { old: {}, unused: {} },
  );
  const after = await load({
    ...calling('bank.pay'),
    ...yaml('q', [{ id: 'look', call: 'bank.balance' }]),
    'apis/bank.yaml': BANK_API,
  });
  expect(
    breakingChangesBetween(spec, before, after).map(
      ({ kind, name, message }) => `${kind} ${name}: ${message.split(',')[0]}`,
    ),
  ).toEqual(['connection old: It is removed', 'connection bank: Its operation "bank.open" is removed']);
});
