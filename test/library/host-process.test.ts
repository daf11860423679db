import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { folderOf } from '../support/files.js';
import { ADMIN_KEY, NO_MODEL, newStore } from '../support/server.js';
import { standIn } from '../support/stand-ins.js';

test('as a library, Signoff changes no flag, global or signal handler of the process', async () => {
  const bank = await standIn(() => ({}));
  const steps = [{ id: 'pay', call: 'bank.pay' }];
  const config = folderOf({
    'apis/bank.yaml': { openapi: '3.0.3', paths: { '/': { post: { operationId: 'pay' } } } },
    'connections.yaml': { connections: { bank: { openapi: './apis/bank.yaml', url: bank.url } } },
    'tools/t.yaml': {
      tools: [{ name: 'pay', description: 'Pays.', entrypoint: { project: 'a', id: 'pay' } }],
    },
    'projects/a.yaml': {
      id: 'a',
      version: '1.0.0',
      entrypoints: [{ id: 'pay', steps, output: { n: '= 1 / 4' } }],
    },
  });
  const { data, env } = await newStore({ embedded: true });
  const host = [packagePath('test/library/host-process.mjs'), config, data];
  const options = { env: { ...NO_MODEL, ...env, MCP_API_KEY: ADMIN_KEY } };
  const { stdout } = await promisify(execFile)(process.execPath, host, options);
  // The MCP SDK loads zod, whose copies find each other under names of its own.
  const changed = JSON.parse(stdout).filter((name) => !name.startsWith('__zod_'));
  expect([changed, bank.seen.length]).toEqual([[], 1]);
});
