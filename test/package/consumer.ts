import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { Api } from '../support/api.js';
import { cleanUp } from '../support/cleanups.js';
import { writeFiles } from '../support/files.js';
import { filesOfPage } from '../support/manual.js';
import { ADMIN_KEY, NO_MODEL, newStore } from '../support/server.js';
import { typeFaults } from '../support/typescript.js';

/** What a program prints. It rejects if the program fails. */
export async function exec(file, args, options) {
  return (await promisify(execFile)(file, args, { maxBuffer: 2 ** 26, ...options })).stdout;
}

/** On Windows npm is a batch file, which only a shell can start. */
export const npm = (args, options) => exec('npm', args, { shell: process.platform === 'win32', ...options });

/** A server of its own process, once it has printed its first words. */
export async function started(file, args, options) {
  const child = spawn(file, args, options);
  const exited = once(child, 'exit').then(([code]) => code);
  cleanUp(() => child.kill('SIGKILL') && exited);
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const [first] = await Promise.race([once(child.stdout, 'data'), exited.then(() => [])]);
  if (!first) throw new Error(log);
  return { said: String(first), stop: () => child.kill('SIGTERM') && exited };
}

async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** Runs the files of docs/library.md as they are written, in a folder that has the package, Koa and the starter. */
export async function playLibraryPage(node, cwd) {
  writeFiles(cwd, filesOfPage('library.md'));
  const store = await newStore();
  const env = {
    ...NO_MODEL,
    ...store.env,
    MCP_API_KEY: ADMIN_KEY,
    RATELIMIT_PERMITLIMIT: '0',
    PORT: await freePort(),
  };
  // A prepared embedded database spares the time that a first start takes.
  cpSync(store.data, join(cwd, '.signoff'), { recursive: true, preserveTimestamps: true });
  const app = await started(node, ['app.js'], { cwd, env });
  const processInstanceId = Number(await exec(node, ['approve.js'], { cwd, env }));
  const api = new Api(`http://127.0.0.1:${env.PORT}/signoff`, { 'X-Api-Key': ADMIN_KEY });
  await expect
    .poll(() => api.reread({ processInstanceId }))
    .toMatchObject({ status: 'success', variables: { payment: { paymentId: 1 } } });
  await expectConsole(api.url);
  // The app calls no exit, so it ends only if close has left nothing running.
  expect(await app.stop()).toBe(0);
}

export async function expectConsole(url) {
  const page = await (await fetch(`${url}/`)).text();
  const assets = [...page.matchAll(/(?:src|href)="(\.\/assets\/[^"]+)"/g)].map(([, path]) => path);
  expect(assets).toContainEqual(expect.stringMatching(/\.js$/));
  for (const path of [...assets, 'docs', 'openapi.json']) {
    const answer = await fetch(new URL(path, `${url}/`));
    await answer.arrayBuffer();
    expect([path, answer.status]).toEqual([path, 200]);
  }
}

const USE = `import Koa from 'koa';
import { type CodeOperation, createSignoff, defineOperation } from 'signoff-mcp';
import { createClient, getTask, type Task } from 'signoff-mcp/client';

const pay = defineOperation({
  name: 'pay',
  description: 'Pays.',
  permission: 'connections.call',
  input: {
    amount: { type: 'number', required: true },
    currency: { type: 'string', options: ['EUR', { value: 'CNY' }], default: 'EUR' },
    lines: { type: 'object', multiple: true, fields: { on: { type: 'date', required: true } } },
  },
  output: { id: { type: 'string', required: true } },
  async run({ amount, currency, lines }, { idempotencyKey }) {
    const typed: [number, 'EUR' | 'CNY', string | undefined] = [amount, currency, lines?.[0]?.on];
    // @ts-expect-error
    lines.length;
    return { id: idempotencyKey + typed.join() };
  },
});
const base = { name: 'a', description: 'A.', permission: 'admin' } as const;
// @ts-expect-error
defineOperation({ ...base, output: { id: { type: 'string', required: true } }, run: () => ({ id: 1 }) });
// @ts-expect-error
defineOperation({ ...base, permission: 'pay', run() {} });
const operations: CodeOperation[] = [pay, defineOperation({ ...base, run() {} })];

new Koa().use((await createSignoff({ config: 'config', operations })).middleware());
export const task: Task | undefined = (await getTask({ client: createClient(), path: { taskId: 1 } })).data;
// @ts-expect-error
getTask({ path: { taskId: 'one' } });
`;

/** What a strict compiler with no DOM and no skipLibCheck says of an app that uses both exports. */
export function consumerFaults(cwd, more = []) {
  writeFiles(cwd, { 'use.ts': USE });
  const options = {
    types: ['node'],
    typeRoots: [join(cwd, 'node_modules/@types')],
    exactOptionalPropertyTypes: true,
  };
  return typeFaults(
    ['use.ts', ...more].map((name) => join(cwd, name)),
    options,
  );
}
