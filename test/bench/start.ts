// Times starts of the built server on the example company with no model: on PostgreSQL if DATABASE_URL is set.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../../src/base/package.js';
import { percentile } from './figures.js';
import { COMMAND, scratchDatabase } from './server.js';

const STARTS = 9;
const IDLE_MS = 15_000;
const cwd = mkdtempSync(join(tmpdir(), 'signoff-start-'));
cpSync(packagePath('config'), join(cwd, 'config'), { recursive: true });
appendFileSync(join(cwd, 'config/server.yaml'), 'knowledge: { embeddings: { provider: none } }\n');
const database = process.env.DATABASE_URL ? await scratchDatabase() : undefined;

async function start(idleMs = 0) {
  const began = performance.now();
  const since = () => Math.round(performance.now() - began);
  const env = { DATABASE_URL: database?.url ?? '' };
  const child = spawn(process.execPath, [COMMAND, 'serve', '--port', '0'], { cwd, env });
  const [banner] = await once(child.stdout, 'data');
  const [, url] = String(banner).match(/listening on (\S+)/);
  assert((await fetch(`${url}/ready`)).ok);
  const readyMs = since();
  const response = await fetch(`${url}/mcp`, {
    method: 'POST',
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list_processes' } }),
  });
  assert((await response.json()).result.structuredContent.data.length > 0);
  const firstCallMs = since();
  await sleep(idleMs);
  const mb = Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024);
  child.kill();
  await once(child, 'close');
  return { readyMs, firstCallMs, mb };
}

await fetch('data:,');
console.log(`${database ? 'PostgreSQL' : 'Embedded'}, Node ${process.version}`);
console.log(`the very first start: ready in ${(await start()).readyMs} ms`);
const starts = [];
for (let index = 0; index < STARTS; index++) starts.push(await start());
for (const key of ['readyMs', 'firstCallMs']) {
  const times = starts.map((one) => one[key]);
  console.log(`${key}: ${percentile(times, 0.5)}, the median of ${times.join(', ')}`);
}
console.log(`idle memory: ${(await start(IDLE_MS)).mb} MB resident`);
await database?.drop();
rmSync(cwd, { recursive: true });
