import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { packagePath } from '../../src/base/package.js';
import { Api } from '../support/api.js';

export const COMMAND = packagePath('dist/bin/signoff.js');
const KEY = 'the-administrator-key';
const PROBE = ['--expose-gc', '--import', new URL('probe.mjs', import.meta.url).href];

/** A Node process that prints "listening on URL". `usage` gives its memory and CPU time. */
export async function launch(args, { stderr = 'inherit', ...options }) {
  const child = spawn(process.execPath, [...PROBE, ...args], {
    ...options,
    stdio: ['ignore', 'pipe', stderr, 'ipc'],
  });
  const closed = once(child, 'close');
  const url = await new Promise((resolve, reject) => {
    child.stdout.on('data', (chunk) => {
      const [, found] = String(chunk).match(/listening on (\S+)/) ?? [];
      if (found) resolve(found);
    });
    closed.then(() => reject(new Error(`${args.join(' ')} did not start.`)));
  });
  return {
    url,
    usage: async (collect = false) => child.send({ collect }) && (await once(child, 'message'))[0],
    stop: () => child.kill() && closed,
  };
}

/** A new database on the server that DATABASE_URL names. */
export async function scratchDatabase() {
  const name = `signoff_bench_${randomUUID().replaceAll('-', '')}`;
  const url = new URL(`/${name}`, process.env.DATABASE_URL).href;
  const on = async (address, text, values) => {
    const client = new pg.Client(address);
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  };
  await on(process.env.DATABASE_URL, `create database ${name}`);
  return {
    url,
    query: (text, values) => on(url, text, values),
    drop: () => on(process.env.DATABASE_URL, `drop database ${name} with (force)`),
  };
}

/** The built server on these config files, with no rate limit. Without a `database` it is embedded. */
export async function startServer(files, { database, nodeArgs = [], logs = false } = {}) {
  const cwd = mkdtempSync(join(tmpdir(), 'signoff-bench-'));
  const all = { 'server.yaml': { knowledge: { embeddings: { provider: 'none' } } }, ...files };
  for (const [name, content] of Object.entries(all)) {
    const path = join(cwd, 'config', name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
  }
  const settings = {
    DATABASE_URL: database?.url ?? '',
    MCP_API_KEY: KEY,
    RATELIMIT_PERMITLIMIT: '0',
    LOG_LEVEL: logs ? 'info' : 'error',
  };
  const args = [...nodeArgs, COMMAND, 'serve', '--port', '0'];
  const stderr = logs ? openSync(join(cwd, 'log'), 'w') : 'inherit';
  const server = await launch(args, { cwd, stderr, env: { ...process.env, ...settings } });
  const stop = () => server.stop().then(() => rmSync(cwd, { recursive: true }));
  return { ...server, stop, api: new Api(server.url, { 'X-Api-Key': KEY }) };
}

/** Lends `work` a server with a heap of at most 512 MB: on a new database if DATABASE_URL is set, else embedded. */
export async function withCappedServer(files, work) {
  const database = process.env.DATABASE_URL ? await scratchDatabase() : undefined;
  const server = await startServer(files, { database, nodeArgs: ['--max-old-space-size=512'] });
  try {
    await work(server);
  } finally {
    await server.stop();
    await database?.drop();
  }
}

/** Lends `work` the built server with an empty knowledge base, embedded, and the local model that MODEL names. */
export async function withServer(work) {
  const embeddings = { provider: 'local', model: process.env.MODEL };
  const { api, stop } = await startServer({ 'server.yaml': { knowledge: { embeddings } } });
  await work(api).finally(stop);
}

export async function put(api, source, text) {
  const answer = await api.send('PUT', `/api/knowledge/documents/${encodeURIComponent(source)}`, text);
  if (answer.status !== 200) throw new Error(answer.text);
}

/** Waits for a state of indexing, and returns it. */
export async function progress(api, isReached = ({ state }) => state === 'ready') {
  for (;;) {
    const status = await api.get('/api/knowledge/status');
    if (isReached(status)) return status;
    if (status.note && !status.note.includes('being downloaded')) throw new Error(status.note);
    await sleep(200);
  }
}
