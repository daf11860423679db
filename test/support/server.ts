import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import pg from 'pg';
import { pino } from 'pino';
import { inject } from 'vitest';
import { packagePath } from '../../src/base/package.js';
import { loadConfig } from '../../src/config/load.js';
import { loadSpec } from '../../src/config/spec.js';
import { startSignoff } from '../../src/server/signoff.js';
import { Api } from './api.js';
import { cleanUp } from './cleanups.js';
import { TestClock } from './clock.js';
import { folderOf } from './files.js';

export const ADMIN_KEY = 'the-administrator-key';
export const POSTGRES = process.env.DATABASE_URL;
export const spec = await loadSpec();

export async function onPostgres(statement) {
  const client = new pg.Client(POSTGRES);
  await client.connect();
  return (await client.query(statement).finally(() => client.end())).rows;
}

/** An empty database: on the server that DATABASE_URL names, or else embedded. */
export async function newStore({ embedded = !POSTGRES } = {}) {
  const data = folderOf();
  cleanUp(() => rmSync(data, { recursive: true, force: true }));
  if (embedded) {
    cpSync(join(inject('root'), 'prepared'), data, { recursive: true, preserveTimestamps: true });
    return { data, env: {} };
  }
  const name = `signoff_test_${randomUUID().replaceAll('-', '')}`;
  await onPostgres(`create database ${name}`);
  cleanUp(() => onPostgres(`drop database ${name} with (force)`));
  return { data, name, env: { DATABASE_URL: new URL(`/${name}`, POSTGRES).href } };
}

/** A server has no embedding model unless its test gives it one. */
export const NO_MODEL = { HF_HUB_OFFLINE: '1', MODEL_CACHE: join(inject('root'), 'no-models') };
const ENV = { MCP_API_KEY: ADMIN_KEY, RATELIMIT_PERMITLIMIT: '0', PORT: '0', ...NO_MODEL };

/** Starts a server in this process, on a config folder or a map of its files. `clock.advance(ms)` moves its time. */
export async function serve(files = {}, { env = {}, store, apply = true } = {}) {
  const folder = typeof files === 'string' ? files : folderOf(files);
  const held = store ?? (await newStore());
  const read = () => loadConfig(folder, spec, { env: { ...ENV, ...held.env, ...env } });
  const logs = [];
  const logger = pino({ level: 'debug' }, { write: (line) => logs.push(line) });
  const config = await read();
  held.clock ??= new TestClock();
  const { clock } = held;
  const signoff = await startSignoff({ spec, config, data: held.data, apply, logger, clock });
  const detach = await clock.attach(signoff.database);
  const close = () => {
    detach();
    return signoff.close();
  };
  cleanUp(close);
  const api = new Api(signoff.url, { 'X-Api-Key': ADMIN_KEY });
  return {
    ...signoff,
    api,
    clock,
    close,
    config,
    folder,
    logs,
    store: held,
    reload: async () => signoff.reload(await read()),
  };
}

/**
 * Runs the built CLI as a child process. `keep` receives a function that kills it. `under` is a wrapper, such as
 * strace.
 */
export function run(args, { env = {}, cwd = folderOf(), keep = cleanUp, under = [] } = {}) {
  const options = { cwd, env: { ...NO_MODEL, ...env } };
  const [program, ...words] = [...under, process.execPath, packagePath('dist/bin/signoff.js'), ...args];
  const child = spawn(program, words, options);
  const command = { child, output: '', exited: once(child, 'close').then(([code]) => code) };
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      command.output += chunk;
    });
  }
  command.kill = (signal = 'SIGKILL') => child.kill(signal) && command.exited;
  keep(() => command.kill());
  return command;
}

export async function spawnServer(folder, store, { args = [], env = {}, ...options } = {}) {
  const config = folder ? ['--config', folder] : [];
  const command = run(['serve', ...config, '--data', store.data, ...args], {
    env: { ...ENV, ...store.env, ...env },
    ...options,
  });
  const url = await new Promise((resolve, reject) => {
    command.child.stdout.once('data', (chunk) => resolve(String(chunk).match(/listening on (\S+)/)[1]));
    command.exited.then(() => reject(new Error(command.output)));
  });
  return Object.assign(command, { url, api: new Api(url, { 'X-Api-Key': ADMIN_KEY }) });
}
