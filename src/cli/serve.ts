import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { messageOf } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import type { Config } from '../config/load.js';
import { loadSpec } from '../config/spec.js';
import type { Database } from '../db/database.js';
import { createLogger } from '../server/logger.js';
import { type Signoff, startSignoff } from '../server/signoff.js';
import { type ConfigOptions, readConfig } from './read-config.js';

/** How long to wait for more changes before reloading. An editor saves in several steps, often to several files. */
const SETTLE_MS = 150;
const SIGNALS = ['SIGINT', 'SIGTERM'];
/** Within the 30 s that Kubernetes gives by default. */
const SHUTDOWN_MS = 25_000;

export interface ServeOptions extends ConfigOptions {
  data: string;
  apply: boolean;
  watch?: boolean;
}

export async function serve(options: ServeOptions, embedded?: Database): Promise<void> {
  const spec = await loadSpec();
  const config = await readConfig(spec, options);
  const logger = createLogger(config.settings.logLevel);
  const signoff = await startSignoff({
    spec,
    config,
    data: options.data,
    apply: options.apply,
    logger,
    embedded,
  });
  if (options.watch) await watchFolder(config, () => readConfig(spec, options), signoff, logger);
  stopOnSignal(signoff, logger);
  if (!config.settings.apiKey)
    logger.warn('development mode: no key is needed. Set MCP_API_KEY before others can reach it');
  console.log(banner(config, signoff, options.data));
}

/**
 * Shuts down cleanly on a signal. A second signal ends the process at once, which loses nothing that was acknowledged.
 */
function stopOnSignal(signoff: Signoff, logger: Logger): void {
  const stop = async (signal: string): Promise<void> => {
    for (const name of SIGNALS) process.off(name, stop);
    logger.info({ signal }, 'shutting down');
    const giveUp = (error?: unknown): never => {
      logger.error({ cause: messageOf(error ?? 'It took too long.') }, 'the shutdown was cut short');
      process.exit(1);
    };
    setTimeout(giveUp, SHUTDOWN_MS);
    await signoff.close().catch(giveUp);
    process.exit(0);
  };
  for (const name of SIGNALS) process.on(name, stop);
}

async function watchFolder(
  first: Config,
  read: () => Promise<Config>,
  signoff: Signoff,
  logger: Logger,
): Promise<void> {
  const reload = async (): Promise<void> => {
    try {
      const config = await read();
      await signoff.reload(config);
      const settingsOf = ({ settings }: Config): object => ({ ...settings, on: undefined, tools: undefined });
      if (!isDeepStrictEqual(settingsOf(config), settingsOf(first)))
        logger.warn('changed settings take a restart');
      logger.info('config reloaded');
    } catch (error) {
      console.error(messageOf(error));
      logger.error('the changed config is refused, and the last good one keeps serving');
    }
  };
  let reloads = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const schedule = (): void => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      reloads = reloads.then(reload);
    }, SETTLE_MS);
  };
  const { watch } = await import('chokidar');
  const ignored = (path: string): boolean => /[/\\]\./.test(path.slice(first.path.length));
  const watcher = watch(first.path, { ignoreInitial: true, ignored }).on('all', schedule);
  watcher.on('error', (error) =>
    logger.warn({ cause: messageOf(error) }, 'the config folder cannot be watched'),
  );
  await new Promise<void>((resolve) => watcher.once('ready', resolve));
}

function banner({ path, settings }: Config, { url, database }: Signoff, data: string): string {
  const base = settings.publicUrl ?? url;
  const headers = settings.apiKey ? { Authorization: 'Bearer <YOUR_API_KEY>' } : undefined;
  return `Signoff ${VERSION} is listening on ${url}

  Console   ${base}/
  MCP       ${base}/mcp
  MCP (SSE) ${base}/mcp/sse
  API docs  ${base}/docs
  Config    ${path}
  Database  ${database.embedded ? `embedded, in ${data}` : 'PostgreSQL'}

Add it to an MCP client:

${JSON.stringify({ mcpServers: { signoff: { type: 'http', url: `${base}/mcp`, headers } } }, null, 2)}
`;
}
