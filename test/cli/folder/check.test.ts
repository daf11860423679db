import { join } from 'node:path';
import { expect, test } from 'vitest';
import { breakingChangesBetween } from '../../../src/cli/folder/breaking-changes.js';
import { loadConfig, PACKAGED_CONFIG } from '../../../src/config/load.js';
import { folderOf } from '../../support/files.js';
import { spec } from '../../support/server.js';
import { signoff } from './command.js';

const text = { type: 'string' };
const tool = (more) => ({ 'tools/t.yaml': { tools: [{ name: 't', operation: 'listProcesses', ...more }] } });
const taking = (x) => tool({ parameters: x ? { x } : {} });
const project = (entry, more) => ({
  'projects/p.yaml': { id: 'p', version: '1.0.0', entrypoints: [{ id: 'e', ...entry }], ...more },
});
const exposed = (target, ...rest) => ({
  ...project(...rest),
  'tools/t.yaml': { tools: [{ name: 't', entrypoint: { project: 'p', id: 'e', target } }] },
});
const asking = (fields) => ({ steps: [{ id: 'q', ask: { title: 'Q', fields } }] });
const process = (more) => ({ 'processes/p.yaml': { code: 'p', ...asking({ a: text }), ...more } });
const diagram = (condition, bind = {}) => ({
  'processes/d.bind.yaml': bind,
  'processes/d.bpmn': `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL"><process id="d">
    <startEvent id="s"/><exclusiveGateway id="g" default="b"/><userTask id="u"/><endEvent id="e"/>
    <sequenceFlow id="f" sourceRef="s" targetRef="g"/><sequenceFlow id="b" sourceRef="g" targetRef="e"/>
    <sequenceFlow id="a" sourceRef="g" targetRef="u"><conditionExpression>=${condition}</conditionExpression></sequenceFlow>
    <sequenceFlow id="z" sourceRef="u" targetRef="e"/></process></definitions>`,
});
const api = (schema) => ({
  ...tool({ operation: 'c.get' }),
  'connections.yaml': { connections: { c: { openapi: 'c.yaml', url: '${C_URL}' } } },
  'c.yaml': {
    openapi: '3.1.0',
    paths: { '/': { get: { operationId: 'get', parameters: [{ name: 'n', in: 'query', schema }] } } },
  },
});

// biome-ignore format: one line a case
const CASES = [
  [tool(), {}, 't: It is removed.'],
  [{}, { 'server.yaml': { tools: { disable: ['add_signer'] } } }, 'add_signer: It is removed.'],
  [taking(text), taking(), 't: The argument x is removed.'],
  [taking(text), taking({ ...text, required: true }), 't: The argument x is now required.'],
  [taking(text), taking({ ...text, required: true, default: 'a' }), 't: The argument x may no longer be empty.'],
  [taking(text), taking({ type: 'datetime' }), 't: The argument x is now of the type datetime.'],
  [taking(text), taking({ ...text, options: ['a'] }), 't: The argument x now takes only "a".'],
  [taking({ ...text, min: 2 }), taking({ ...text, min: 3 }), 't: The argument x has a higher min, 3.'],
  [taking({ type: 'object' }), taking({ type: 'object', fields: { y: text } }), 't: The argument x now takes only the fields that it lists.'],
  [
    taking({ type: 'object', multiple: true, fields: { y: { ...text, options: ['a', 'b'] } } }),
    taking({ type: 'object', multiple: true, fields: { y: { ...text, options: ['a'] } } }),
    't: The argument x[].y has fewer options, having lost "b".',
  ],
  [tool(), tool({ with: { limit: 5 } }), 't: The argument limit is removed.'],
  [tool({ result: { a: 1, b: { c: 1, d: 1 } } }), tool({ result: { b: { c: 1 } } }), 't: The result a is removed.', 't: The result b.d is removed.'],
  [api(text), api({ type: 'boolean' }), 't: The argument n is now of the type boolean.'],
  [tool({ result: { a: '= result.data' } }), tool({ result: { a: 'Of {{ caller.userId }}' } }), 't: The result a is no longer a list.'],
  [tool(), tool({ permission: 'knowledge.write' }), 't: It now needs the permission "knowledge.write".'],
  [project(), {}, 'p: It is removed.'],
  [project(), project({ id: 'f' }), 'p: The entrypoint "e" is removed.'],
  [project({ output: { a: 1, b: { c: 1, d: 1 } } }), project({ output: { b: { c: 1 } } }), 'p: In "e", the output a is removed.', 'p: In "e", the output b.d is removed.'],
  [project(asking({ a: text, b: text })), project(asking({ a: text })), 'p: In "e", on the task "q", the field b is removed.'],
  [exposed('latest', { parameters: { x: text } }), exposed('latest', {}), 't: The argument x is removed.', 'p: In "e", the parameter x is removed.'],
  [exposed('1.0.0', {}), exposed('0.9.0', {}), 't: It has changed, and the folders do not hold enough to compare its arguments.'],
  [process(), {}, 'p: It is removed.'],
  [process(), process({ parameters: { x: { ...text, required: true } } }), 'p: The parameter x is now required.'],
  [process(), process(asking({ a: { type: 'number' } })), 'p: On the task "q", the field a is now of the type number.'],
  [process(), process({ steps: [{ id: 'r', ask: { title: 'Q', fields: { a: text } } }] }), 'p: The task "q" is removed, with its form.'],
  [diagram('x'), diagram('y'), 'd: Its start now reads the variable y.'],
  [diagram('x', { tasks: { u: { fields: { n: { type: 'number' } } } } }), diagram('x', { tasks: { u: { fields: { n: { type: 'number', max: 9 } } } } }), 'd: On the task "u", the field n has a lower max, 9.'],
  // These changes break no caller.
  [{}, { ...tool(), ...project(), ...process() }],
  [taking({ type: 'date', required: true }), taking({ ...text, description: 'Any day.' })],
  [taking(), taking({ type: 'integer', required: true, default: 1 })],
  [tool({ permission: 'admin', result: { a: 1 } }), tool({ result: { a: 1, b: 2 } })],
  [exposed('1.0.0', {}), exposed('1.0.0', {}, { version: '1.1.0' })],
];

const load = (folder) => loadConfig(folder, spec, { env: {}, withoutSecrets: true });

test.each(CASES.map(([before, after, ...said]) => [said, before, after]))(
  '%#: %j',
  async (said, before, after) => {
    const breaks = breakingChangesBetween(spec, await load(folderOf(before)), await load(folderOf(after)));
    expect(breaks.map(({ name, message }) => `${name}: ${message}`)).toEqual(said);
  },
);

test('--against fails and names each break, for people and for scripts', async () => {
  const args = [
    'check',
    '--config',
    folderOf(taking()),
    '--against',
    folderOf({ ...taking(text), ...project() }),
  ];
  expect(await signoff(...args, '--json')).toMatchObject({
    code: 1,
    err: expect.stringMatching(
      /^tool "t": The argument x is removed.\nproject "p": It is removed.\n2 changes would/,
    ),
    json: { ok: false, errors: [], breaks: [{ kind: 'tool', name: 't' }, { kind: 'project' }] },
  });
});

test('the example company breaks nothing of its own', async () => {
  expect(await signoff('check', '--config', PACKAGED_CONFIG, '--against', PACKAGED_CONFIG)).toMatchObject({
    code: 0,
    out: expect.stringContaining('No change would break'),
  });
});

test('an earlier folder that cannot be read is a failure, and no pass', async () => {
  const against = folderOf({ 'people.yaml': 'usres: []' });
  expect(await signoff('check', '--config', folderOf(), '--against', against, '--json')).toMatchObject({
    code: 1,
    json: {
      ok: false,
      errors: [{ line: 1, message: expect.stringContaining('usres') }, { file: '--against' }],
    },
  });
});

test('a folder above the earlier config is a failure, and no pass', async () => {
  const against = folderOf({ 'config/people.yaml': 'users: []', 'package.json': '{}' });
  expect(await signoff('check', '--config', folderOf(), '--against', against)).toMatchObject({
    code: 1,
    err: expect.stringContaining('holds no part of a config'),
  });
});

test('--operations tells it of operations in code', async () => {
  const config = folderOf(tool({ operation: 'pay' }));
  const modules = folderOf({
    'my app.mjs': "export default [{ name: 'pay', description: 'Pays.', permission: 'admin', run() {} }];",
    'other.mjs': 'export const operations = [];',
  });
  const check = (name) => signoff('check', '--config', config, '--operations', join(modules, name));
  expect((await signoff('check', '--config', config)).err).toContain('There is no operation "pay"');
  expect(await check('my app.mjs')).toMatchObject({ code: 0, err: '' });
  expect(await check('other.mjs')).toMatchObject({ code: 1, err: expect.stringContaining('must be a list') });
});
