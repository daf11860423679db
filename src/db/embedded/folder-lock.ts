import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemClock } from '../../base/clock.js';
import { StartError } from '../../base/errors.js';

const HEARTBEAT_MS = 2000;
const STALE_MS = 15_000;
const PROBE_MS = 2000;
/** The time that a holder stamps on its file when it lets go. */
const RELEASED = 0;

interface Holder {
  pid: number;
  host: string;
  port: number;
  token: string;
  key: string;
}

/** The holder's loopback port, and a key to it that only those who can read the folder can learn. */
export interface LocalEndpoint {
  key: string;
  serve(listener: RequestListener): void;
}

export interface FolderLock extends LocalEndpoint {
  release(): Promise<void>;
}

/**
 * Two processes on one PGlite folder silently lose rows. The holder is whoever made the highest `lock.N`, and
 * taking over from a dead one is creating `lock.N+1`, which only one contender can do. The holder proves that
 * it lives by a loopback port, which the kernel closes on any death. To a container or host that shares the
 * folder and cannot see that port, it proves it by touching the file.
 */
export async function lockFolder(folder: string): Promise<FolderLock> {
  const [token, key] = [randomUUID(), randomUUID()];
  let served: RequestListener = (_, response) => response.writeHead(503, { 'Retry-After': 1 }).end();
  const witness = createServer((request, response) => {
    if (request.url === '/') response.setHeader('Connection', 'close').end(token);
    else served(request, response);
  });
  await once(witness.listen(0, '127.0.0.1').unref(), 'listening');
  const self: Holder = {
    pid: process.pid,
    host: hostname(),
    port: Object(witness.address()).port,
    token,
    key,
  };
  try {
    const path = await takeOver(folder, self);
    const heartbeat = setInterval(() => {
      // Other processes read this time, so it is the system's, whichever clock the server has.
      const now = new Date(systemClock.now());
      utimes(path, now, now).catch(() => {});
    }, HEARTBEAT_MS).unref();
    return {
      key,
      serve(listener) {
        served = listener;
      },
      async release() {
        clearInterval(heartbeat);
        await utimes(path, RELEASED, RELEASED);
        witness.close().closeAllConnections();
      },
    };
  } catch (error) {
    witness.close();
    throw error;
  }
}

/** Where the process of this machine that holds a folder listens, if one does. */
export async function serverUsing(folder: string): Promise<{ url: string; key: string } | undefined> {
  const last = existsSync(folder) ? Math.max(0, ...generations(folder)) : 0;
  const holder = readHolder(join(folder, `lock.${last}`));
  if (holder?.host !== hostname() || !(await answers(holder))) return undefined;
  return { url: `http://127.0.0.1:${holder.port}`, key: holder.key };
}

function generations(folder: string): number[] {
  return readdirSync(folder).flatMap((name) => (/^lock\.\d+$/.test(name) ? [Number(name.slice(5))] : []));
}

async function takeOver(folder: string, self: Holder): Promise<string> {
  const pathOf = (generation: number): string => join(folder, `lock.${generation}`);
  const last = Math.max(0, ...generations(folder));
  const holder = last > 0 ? await livingHolder(pathOf(last)) : undefined;
  const inUse = (by: string): StartError =>
    new StartError(
      `The data folder ${folder} is locked, in use by ${by}. Stop it, or choose another folder with --data.`,
    );
  if (holder) throw inUse(holder);
  try {
    writeFileSync(pathOf(last + 1), JSON.stringify(self), { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (Object(error).code === 'EEXIST') throw inUse('another process');
    // A full disk leaves the file empty, and the next start would wait to see whether someone holds it.
    rmSync(pathOf(last + 1), { force: true });
    throw error;
  }
  const others = generations(folder).filter((generation) => generation !== last + 1);
  if (others.some((generation) => generation > last)) throw inUse('another process');
  for (const generation of others) rmSync(pathOf(generation), { force: true });
  return pathOf(last + 1);
}

async function livingHolder(path: string): Promise<string | undefined> {
  const touched = (): number => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? RELEASED;
  const seen = touched();
  if (seen === RELEASED) return undefined;
  const holder = readHolder(path);
  if (holder?.host === hostname()) return (await answers(holder)) ? `process ${holder.pid}` : undefined;
  for (let waited = 0; systemClock.now() - seen < STALE_MS && waited < STALE_MS; waited += HEARTBEAT_MS / 4) {
    await sleep(HEARTBEAT_MS / 4);
    if (touched() > seen) return `a process on ${holder?.host ?? 'this machine'}`;
  }
  return undefined;
}

function readHolder(path: string): Holder | undefined {
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch {
    return undefined;
  }
}

/** A holder that is suspended or busy still accepts the connection, so silence means that it lives. */
async function answers({ port, token }: Holder): Promise<boolean> {
  try {
    const response = await fetch(`http://127.0.0.1:${port}`, {
      signal: AbortSignal.timeout(PROBE_MS),
      redirect: 'manual',
    });
    return (await response.text()) === token;
  } catch (error) {
    return Object(error).name === 'TimeoutError';
  }
}
