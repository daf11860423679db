import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../../src/base/package.js';
import { connect } from '../../support/clients.js';
import { folderOf, writeFiles } from '../../support/files.js';
import { serve } from '../../support/server.js';
import { typeFaults } from '../../support/typescript.js';
import { signoff } from './command.js';

const awkward = {
  id: '2-odd',
  description: 'It ends a comment */ and\nhas "two" lines.',
  parameters: {
    'first day': { type: 'date', required: true },
    lines: { type: 'object', multiple: true, fields: { kind: { type: 'string', options: ["it's", 'b\\'] } } },
  },
  output: { note: 'On {{ starter.name }}', more: { n: 1 } },
};
const [config, out] = [folderOf(), folderOf()];
cpSync(packagePath('starter'), config, { recursive: true });
writeFiles(config, {
  'projects/odd.yaml': { id: 'odd', version: '1.0.0', runTools: true, entrypoints: [awkward] },
  'tools/later.yaml': { tools: [{ name: 'later', entrypoint: { project: 'unknown', id: 'e' } }] },
});
const read = (name) => readFileSync(join(out, name), 'utf8');
const generate = (...more) => signoff('generate', '--config', config, '--json', ...more);
const first = await generate('--out', out);

test('the schemas are those that a server of the folder lists, and the starter runs an approval', async () => {
  const { api } = await serve(config);
  const alice = await api.account('alice', { projects: ['*'] });
  const { client, call } = await connect('Streamable HTTP', alice);
  const { tools } = await client.listTools();
  expect(tools.map(({ name }) => name)).toContain('claim_expense');
  expect(JSON.parse(read('tools.json'))).toEqual(expect.arrayContaining(tools));
  expect(JSON.parse(read('projects.json')).odd).toEqual((await alice.get('/api/workflows/odd/tools')).data);

  await call('claim_expense', { amount: 40, reason: 'A taxi' });
  const [{ taskId }] = (await api.must('get_running_tasks', { userId: 'bob' })).data;
  const decided = await api.must('run_process', { taskId, userId: 'bob', approvalStatus: 'agreed' });
  expect(decided.status).toBe('success');
});

test('the types compile under strict, and hold a caller to the fields', () => {
  writeFiles(out, {
    'use.ts': `import type { Projects } from './projects.js';
      import type { Tools } from './tools.js';
      type Odd = Projects['odd']['2-odd'];
      export const good: Odd['input'] = { 'first day': '2026-08-28', lines: [{ kind: "it's" }] };
      export const note = (result: Odd['output']): string | undefined => result.output?.note;
      // @ts-expect-error
      export const option: Odd['input'] = { 'first day': '', lines: [{ kind: 'c' }] };
      // @ts-expect-error
      export const missing: Tools['claim_expense']['input'] = { amount: 1 };`,
  });
  expect(typeFaults([join(out, 'use.ts')])).toEqual([]);
});

test('the docs have each tool and entrypoint, and a tool that is left out is named', () => {
  expect(read('docs/tools.md')).toMatch(/## look_up_policy\n.*`question` \*.*## claim_expense\n/s);
  expect(read('docs/projects.md')).toMatch(/### 2-odd\n.*`lines\[\].kind`.*`output` is `{ note, more }`/s);
  expect(first).toMatchObject({ code: 0, json: { leftOut: ['later'] } });
});

test('--check passes on current files, and otherwise fails and writes nothing', async () => {
  expect(await generate('--out', out, '--check')).toMatchObject({ code: 0, json: { changed: [] } });
  const empty = folderOf();
  expect([(await generate('--out', empty, '--check')).code, readdirSync(empty)]).toEqual([1, []]);
});

test("it replaces its own files, and never someone else's", async () => {
  const mine = folderOf({ 'tools.json': '{}' });
  expect(await signoff('generate', '--config', config, '--out', mine)).toMatchObject({
    code: 1,
    err: expect.stringContaining(join(mine, 'tools.json')),
  });
  expect(readdirSync(mine)).toEqual(['tools.json']);
  cpSync(out, mine, { recursive: true });
  expect((await signoff('generate', '--config', folderOf(), '--out', mine)).code).toBe(0);
  expect(readFileSync(join(mine, 'projects.json'), 'utf8')).toBe('{}\n');
});
