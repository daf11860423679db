import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf, writeFiles } from '../support/files.js';
import { consumerFaults, npm, playLibraryPage } from './consumer.js';

const manifest = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));

// Packing in place would build again, under the other tests' feet.
const copy = folderOf();
for (const name of readdirSync(packagePath()).filter((entry) => !/^(\.|node_modules|test$|src$)/.test(entry)))
  cpSync(packagePath(name), join(copy, name), { recursive: true });
writeFiles(copy, {
  'package.json': JSON.stringify({ ...manifest, scripts: {} }),
  '.env': 'KEY=1',
  'src/a.ts': '',
});
const [{ files }] = Object.values(JSON.parse(await npm(['pack', '--dry-run', '--json'], { cwd: copy })));
const packed = files.map(({ path }) => path);

/** The packed files alone, beside the dependencies that a user would get, and no others. */
const app = folderOf({ 'package.json': '{ "type": "module" }' });
for (const name of packed) cpSync(join(copy, name), join(app, 'node_modules/signoff-mcp', name));
for (const name of [...Object.keys(manifest.dependencies), '@types/node', '@types/koa']) {
  mkdirSync(dirname(join(app, 'node_modules', name)), { recursive: true });
  symlinkSync(packagePath('node_modules', name), join(app, 'node_modules', name), 'junction');
}

test('the tarball holds the built program and its data, and nothing else', () => {
  const needed =
    /^(package.json|README.md|CHANGELOG.md|LICENSE|generated\/(openapi|spec-files).json|(spec|config|starter|dist\/(bin|console))\/.*|dist\/.*\.(js|d\.ts))$/;
  expect(packed.filter((name) => !needed.test(name))).toEqual([]);
  const entries = [...Object.values(manifest.exports), manifest.bin.signoff].map((path) =>
    path.replace('./', ''),
  );
  expect(packed).toEqual(expect.arrayContaining([...entries, 'starter/people.yaml']));
});

test('the packed code imports each dependency, and no other package', () => {
  const imported = packed
    .filter((name) => /^dist\/(bin|src|generated)\/.*\.js$/.test(name))
    .flatMap((name) => [
      ...readFileSync(join(copy, name), 'utf8').matchAll(
        /(?:(?:^|;)(?:import ?|(?:import|export)[\w$*{}, ]+from ?)|\bimport\(|import\.meta\.url\)\()['"`]((?:@[\w-]+\/)?\w[\w.:-]*)/gm,
      ),
    ]);
  const names = new Set(imported.map(([, name]) => name));
  expect([...names].filter((name) => !isBuiltin(name)).sort()).toEqual(
    Object.keys(manifest.dependencies).sort(),
  );
});

test('the exports are few, since each is promised for ever', async () => {
  expect(Object.keys(manifest.exports)).toEqual(['.', './client', './package.json']);
  expect(Object.keys(await import('../../src/library/index.js')).sort()).toEqual([
    'OperationError',
    'createSignoff',
    'defineOperation',
  ]);
});

test('the packed types serve a strict consumer', () => {
  expect(consumerFaults(app)).toEqual([]);
});

test('the example of the library page runs on the packed files', async () => {
  cpSync(packagePath('starter'), join(app, 'config'), { recursive: true });
  await playLibraryPage(process.execPath, app);
});
