import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { byteLinesOf, decodeText } from '../base/text-encoding.js';
import { loadSpec } from '../config/spec.js';
import { serverUsing } from '../db/embedded/folder-lock.js';
import { createLogger } from '../server/logger.js';
import { type Signoff, startSignoff } from '../server/signoff.js';
import { AllowedFiles } from '../stdio/allowed-files.js';
import { Relay } from '../stdio/relay.js';
import { type ServerAddress, Upstream } from '../stdio/upstream.js';
import { environment } from './environment.js';
import { type ConfigOptions, readConfig } from './read-config.js';
import { assertNotEmpty, baseOf } from './remote/server-address.js';

/** How long the requests in flight may take once the client has closed its end. */
const LAST_ANSWERS_MS = 5000;
const READY_POLL_MS = 100;

export interface StdioOptions extends ConfigOptions {
  data: string;
  files?: string[];
  project?: string;
  target: string;
  url?: string;
  key?: string;
  user?: string;
}

/** Relays MCP between standard input and output and a server. Nothing but the protocol may go to standard output. */
export async function stdio(options: StdioOptions): Promise<void> {
  assertNotEmpty(options);
  const { project, target, user } = options;
  const url = options.url && baseOf(options.url);
  const files = new AllowedFiles(options.files ?? [], options.data);
  let own: Signoff | undefined;
  const locate = async (): Promise<ServerAddress> => {
    if (url) return { url, key: options.key ?? environment().MCP_API_KEY };
    const found = (await readyServer(options.data)) ?? (await startOrJoin(options));
    if ('close' in found) own = found;
    return { url: found.url, key: options.key ?? ('close' in found ? found.localKey : found.key) };
  };
  const upstream = new Upstream(locate, user);
  await upstream.ready();

  const write = (message: object): boolean => process.stdout.write(`${JSON.stringify(message)}\n`);
  const relay = new Relay(upstream, write, files, project ? { id: project, target } : undefined);
  const inFlight = new Set<Promise<void>>();
  const lineOf = (bytes: Buffer): string => {
    try {
      return decodeText(bytes);
    } catch {
      write({
        jsonrpc: '2.0',
        id: null,
        error: { code: -32700, message: 'The line is not UTF-8. Send it as UTF-8.' },
      });
      return '';
    }
  };
  const carryAll = async (): Promise<void> => {
    for await (const bytes of byteLinesOf(process.stdin)) {
      const line = lineOf(bytes);
      if (!line.trim()) continue;
      const carried = relay.receive(line).finally(() => inFlight.delete(carried));
      inFlight.add(carried);
    }
  };
  const stopped = Promise.race([
    once(process, 'SIGINT'),
    once(process, 'SIGTERM'),
    once(process.stdout, 'error'),
  ]);
  const drained = carryAll().then(() => Promise.race([Promise.all(inFlight), sleep(LAST_ANSWERS_MS)]));
  await Promise.race([stopped, drained]);
  await relay.close(inFlight.size === 0);
  await own?.close();
  process.stdout.write('', () => process.exit(0));
}

/** The server that has the data folder open, once it is ready. While it is starting, it answers 503. */
async function readyServer(data: string): Promise<ServerAddress | undefined> {
  for (let running = await serverUsing(data); running; running = await serverUsing(data)) {
    if ((await fetch(`${running.url}/health`).catch(() => undefined))?.ok) return running;
    await sleep(READY_POLL_MS);
  }
  return undefined;
}

/** An MCP host may start several relays at once. One of them gets the data folder, and the others connect to it. */
async function startOrJoin(options: StdioOptions): Promise<Signoff | ServerAddress> {
  const spec = await loadSpec();
  const config = await readConfig(spec, { ...options, host: '127.0.0.1', port: '0' });
  // The port is only for this relay and for upload links. Setting a key keeps it out of development mode.
  config.settings.apiKey ||= randomUUID();
  const logger = createLogger(config.settings.logLevel);
  try {
    return await startSignoff({ spec, config, data: options.data, apply: true, logger });
  } catch (error) {
    const running = await readyServer(options.data);
    if (!running) throw error;
    return running;
  }
}
