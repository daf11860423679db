import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { loadConfig } from '../../../src/config/load.js';
import { loadSpec } from '../../../src/config/spec.js';
import { runTests } from '../../../src/testing/suite.js';
import { folderOf, writeFiles } from '../../support/files.js';
import { signoff } from './command.js';

const folder = join(folderOf(), 'my config');
const first = await signoff('init', folder);

test('the starter passes check with no warning, and init says what to do next', async () => {
  expect(first.out).toContain(`signoff serve --config "${folder}" --watch`);
  expect(await signoff('check', '--config', folder)).toMatchObject({
    code: 0,
    out: expect.stringMatching(/valid .*projects: 1, users: 2, documents: 1/),
    err: '',
  });
});

test("the starter's test passes", async () => {
  const config = await loadConfig(folder, await loadSpec(), { env: {}, withoutSecrets: true });
  expect(runTests(config)).toMatchObject({ passed: 1, failed: 0, unreached: [] });
});

test('each hint names a schema in the folder that stands alone, takes its file and refuses a misspelling', () => {
  const names = readdirSync(folder, { recursive: true }).filter((name) => name.endsWith('.yaml'));
  expect(names.length).toBeGreaterThan(3);
  for (const name of names) {
    const text = readFileSync(join(folder, name), 'utf8');
    const [, hint] = text.match(/^# yaml-language-server: \$schema=(\S+)\n/);
    const schema = JSON.parse(readFileSync(join(folder, dirname(name), hint), 'utf8'));
    const validate = new Ajv2020({ strict: false, validateFormats: false }).compile(schema);
    expect([name, validate(parse(text)), validate({ ...parse(text), typo: 1 })]).toEqual([name, true, false]);
  }
});

test('the schema of a project reaches into nested steps and fields', () => {
  const schema = JSON.parse(readFileSync(join(folder, '.schemas/project.json'), 'utf8'));
  const validate = new Ajv2020({ strict: false }).compile(schema);
  const asking = (type) => ({
    id: 'q',
    ask: { title: 'Q', fields: { a: { type: 'object', fields: { b: { type } } } } },
  });
  const project = (type) => ({
    id: 'p',
    entrypoints: [{ id: 'e', steps: [{ id: 'all', parallel: { one: [asking(type)] } }] }],
  });
  expect([validate(project('date')), validate(project('day'))]).toEqual([true, false]);
});

test.each(['people.yaml', 'people.yml'])('with %s in its way it writes nothing', async (name) => {
  const mine = folderOf({ [name]: 'users: []' });
  expect(await signoff('init', mine)).toMatchObject({
    code: 1,
    err: expect.stringContaining(join(mine, name)),
  });
  expect([readdirSync(mine), readFileSync(join(mine, name), 'utf8')]).toEqual([[name], 'users: []']);
});

test('a file in place of the folder is refused in words', async () => {
  expect(await signoff('init', join(folder, 'people.yaml'))).toMatchObject({
    code: 1,
    err: expect.stringMatching(/^Cannot write to /),
  });
});

test('--schemas renews the schemas and adds nothing else', async () => {
  const mine = writeFiles(folderOf(), { '.schemas/people.json': '{}' });
  expect((await signoff('init', mine, '--schemas', '--json')).json.files).toContain('.schemas/people.json');
  expect(readdirSync(mine)).toEqual(['.schemas']);
  const schemaIn = (where) => readFileSync(join(where, '.schemas/people.json'), 'utf8');
  expect(schemaIn(mine)).toBe(schemaIn(folder));
});
