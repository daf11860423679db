// Times starts of the built server on the embedded database, each to its first answered tool call.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../../src/base/package.js';

const STARTS = 7;
const IDLE_MS = 5000;
const cwd = mkdtempSync(join(tmpdir(), 'signoff-start-'));

async function start(idleMs = 0) {
  const began = performance.now();
  const child = spawn(process.execPath, [packagePath('dist/src/cli/main.js'), 'serve', '--port', '0'], {
    cwd,
    env: { HF_HUB_OFFLINE: '1' },
  });
  const [banner] = await once(child.stdout, 'data');
  const response = await fetch(`${String(banner).match(/listening on (\S+)/)[1]}/mcp`, {
    method: 'POST',
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'list_processes' } }),
  });
  if (!(await response.json()).result.structuredContent.data.length) throw new Error('No process is listed.');
  const ms = Math.round(performance.now() - began);
  await sleep(idleMs);
  const mb = Math.round(Number(execFileSync('ps', ['-o', 'rss=', '-p', String(child.pid)])) / 1024);
  child.kill();
  await once(child, 'close');
  return { ms, mb };
}

await fetch('data:,');
console.log(`cold start: ${(await start()).ms} ms`);
const times = [];
for (let index = 0; index < STARTS; index++) times.push((await start()).ms);
times.sort((a, b) => a - b);
console.log(`warm start: ${times[STARTS >> 1]} ms, the median of ${times.join(', ')}`);
console.log(`idle memory: ${(await start(IDLE_MS)).mb} MB resident`);
rmSync(cwd, { recursive: true });
