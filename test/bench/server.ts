import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../../src/base/package.js';
import { Api } from '../support/api.js';

/** Lends `work` the built server with an empty knowledge base, embedded, and the local model that MODEL names. */
export async function withServer(work) {
  const cwd = mkdtempSync(join(tmpdir(), 'signoff-bench-'));
  const embeddings = { provider: 'local', model: process.env.MODEL };
  mkdirSync(join(cwd, 'config'));
  writeFileSync(join(cwd, 'config/server.yaml'), JSON.stringify({ knowledge: { embeddings } }));
  const child = spawn(process.execPath, [packagePath('dist/src/cli/main.js'), 'serve', '--port', '0'], {
    cwd,
    env: { ...process.env, DATABASE_URL: '', RATELIMIT_PERMITLIMIT: '0', LOG_LEVEL: 'error' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  try {
    const [banner] = await once(child.stdout, 'data');
    await work(new Api(String(banner).match(/listening on (\S+)/)[1]));
  } finally {
    child.kill();
    await once(child, 'close');
    rmSync(cwd, { recursive: true });
  }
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
