import { execFile } from 'node:child_process';
import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf } from '../support/files.js';

const node = (cwd, ...args) =>
  new Promise((resolve) =>
    execFile(process.execPath, args, { cwd }, (error, out, err) =>
      resolve({ failed: !!error, output: out + err }),
    ),
  );

test('an operation added to the spec makes generated/ stale, and once generated demands its handler', async () => {
  const copy = folderOf();
  for (const part of ['src', 'spec', 'config', 'codegen', 'generated', 'package.json', 'tsconfig.json']) {
    cpSync(packagePath(part), join(copy, part), { recursive: true });
  }
  symlinkSync(packagePath('node_modules'), join(copy, 'node_modules'), 'junction');
  const operation =
    '{ operationId: countRuns, summary: Count, description: Counts., tags: [Runs], x-permission: [admin], responses: { "204": { description: Done. } } }';
  appendFileSync(join(copy, 'spec/paths/runs.yaml'), `count:\n  get: ${operation}\n`);
  const root = join(copy, 'spec/openapi.yaml');
  writeFileSync(
    root,
    readFileSync(root, 'utf8').replace(
      'paths:\n',
      "paths:\n  /api/count: { $ref: 'paths/runs.yaml#/count' }\n",
    ),
  );

  const generate = (...args) => node(copy, '--import', 'tsx', 'codegen/main.ts', ...args);
  expect(await generate('--check')).toEqual({
    failed: true,
    output: expect.stringMatching(/is stale.*handlers.ts/s),
  });
  expect((await generate()).failed).toBe(false);
  const { config } = ts.readConfigFile(join(copy, 'tsconfig.json'), ts.sys.readFile);
  const handlers = join(copy, 'src/operations/handlers.ts');
  const program = ts.createProgram([handlers], ts.parseJsonConfigFileContent(config, ts.sys, copy).options);
  const faults = program.getSemanticDiagnostics(program.getSourceFile(handlers));
  expect(faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText))).toEqual([
    expect.stringContaining("'countRuns' is missing"),
  ]);
}, 240_000);
