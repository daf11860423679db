import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';

const sources = readdirSync(packagePath('src/engine'), { recursive: true })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => ({
    file: name.replaceAll('\\', '/'),
    code: readFileSync(packagePath('src/engine', name), 'utf8').replace(/\/\*.*?\*\/|\/\/.*?$/gms, ''),
  }));
const table = sources.find(({ file }) => file === 'nodes/index.ts').code;
const kinds = [...table.matchAll(/^ {2}(\w+): \w+Node,$/gm)].map(([, kind]) => kind);

/** The graph of an earlier format is data that only its migration can read. */
const MIGRATION = 'history/upgrade-graph.ts';

const filesWith = (pattern, ...exempt) =>
  sources
    .filter(({ file, code }) => !exempt.some((one) => file.startsWith(one)) && pattern.test(code))
    .map(({ file }) => file);

test('each kind of node is one file and one row of the table', () => {
  const files = sources.filter(({ file }) => file.startsWith('nodes/') && file !== 'nodes/index.ts');
  expect(kinds.map((kind) => `nodes/${kind}.ts`).sort()).toEqual(files.map(({ file }) => file).sort());
  expect(kinds).toContain('task');
});

test('outside the table, the engine does not ask for the kind of a node or of a task', () => {
  const kind = `'(${kinds.join('|')})'`;
  const asks = new RegExp(`\\bkind\\s*[!=]==\\s*${kind}|case ${kind}|\\.taskKind|task\\??\\.type\\s*[!=]==`);
  expect(filesWith(asks, 'nodes/', MIGRATION)).toEqual([]);
  // The stored definitions are the only values that have a kind.
  expect(filesWith(/graph\.nodes|nodes\b[^;]*\} = (\w+\.)*graph\b/, 'nodes/', MIGRATION)).toEqual([]);
  expect(filesWith(/from '[./]+\/nodes\/(?!index)/)).toEqual([]);
});

test('the engine does not ask whether a graph was YAML or BPMN', () => {
  expect(filesWith(/\bnotation\b|'yaml'|'bpmn'/, 'model/graph.ts', MIGRATION)).toEqual([]);
});
