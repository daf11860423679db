import { createWriteStream, existsSync } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type { Logger } from 'pino';
import { dump } from '../backup/dump.js';
import { JOBS, verifyBackup } from '../backup/format.js';
import { BACKUP_PATH } from '../backup/http-route.js';
import { restoreBackup } from '../backup/restore.js';
import { messageOf, StartError } from '../base/errors.js';
import { renameDurably } from '../base/fsync.js';
import { clusterIn } from '../db/embedded/embedded.js';
import { serverUsing } from '../db/embedded/folder-lock.js';
import { JobQueue } from '../db/jobs/job-queue.js';
import { connectDatabase } from '../db/open.js';
import { createLogger } from '../server/logger.js';
import { type ConfigOptions, readServerSettings } from './read-config.js';

interface Options extends ConfigOptions {
  data: string;
  force?: boolean;
  holdWrites?: boolean;
}

/** Writes to a temporary file, verifies it and then renames it, so that a failure leaves an older backup intact. */
export async function backup(path: string, options: Options): Promise<void> {
  const { databaseUrl, logLevel } = await readServerSettings(options);
  if (!databaseUrl && !existsSync(clusterIn(options.data)))
    throw new StartError(`There is no database in ${options.data}. Give --data, or set DATABASE_URL.`);
  const draft = `${path}.${process.pid}.part`;
  const file = await open(draft, 'wx', 0o600).catch((error: unknown) => {
    throw new StartError(`${path} cannot be written (${Object(error).code}).`);
  });
  try {
    const output = createWriteStream('', { fd: file, flush: true });
    await copy(databaseUrl, options.data, output, createLogger(logLevel));
    const counts = await verifyBackup(draft);
    renameDurably(draft, path);
    console.log(`${describeDatabase(databaseUrl, options)} is backed up to ${path} (${summaryOf(counts)}).`);
  } catch (error) {
    await file.close();
    await rm(draft, { force: true });
    throw error instanceof StartError ? error : new StartError(`No backup was made: ${messageOf(error)}`);
  }
}

async function copy(url: string | undefined, data: string, output: Writable, logger: Logger): Promise<void> {
  const running = url ? undefined : await serverUsing(data);
  if (!running) {
    const database = await connectDatabase(url, data, logger);
    return dump(database, output).finally(() => database.close());
  }
  const headers = { Authorization: `Bearer ${running.key}` };
  const { ok, body } = await fetch(running.url + BACKUP_PATH, { headers });
  if (!ok || !body)
    throw new StartError(`${data} is held by a process that is not serving yet. Try again shortly.`);
  await pipeline(body, output);
}

export async function restore(path: string, options: Options): Promise<void> {
  const { databaseUrl, logLevel } = await readServerSettings(options);
  const logger = createLogger(logLevel);
  const counts = await verifyBackup(path);
  const database = await connectDatabase(databaseUrl, options.data, logger);
  let held: number;
  try {
    const queue = await JobQueue.open(database, logger);
    held = await restoreBackup(database, queue, path, {
      force: !!options.force,
      holdsWrites: options.holdWrites !== false,
    }).finally(() => queue.close());
  } catch (error) {
    throw error instanceof StartError
      ? error
      : new StartError(`The backup was not restored: ${messageOf(error)}`);
  } finally {
    await database.close();
  }
  console.log(`${describeDatabase(databaseUrl, options)} is restored from ${path} (${summaryOf(counts)}).`);
  if (held === 0) return;
  console.log(
    `${held} unfinished ${held === 1 ? 'run' : 'runs'} may have gone on since the backup. Each write of theirs that is not idempotent ` +
      'is first the incident outcome_unknown: check the other system, and settle it with signoff runs retry.',
  );
}

function describeDatabase(databaseUrl: string | undefined, { data }: Options): string {
  return databaseUrl ? 'PostgreSQL' : `The embedded database in ${data}`;
}

function summaryOf(counts: Record<string, number>): string {
  const tables = { runs: 'runs', jobs: JOBS.table, files: 'files', keys: 'keys', documents: 'documents' };
  return Object.entries(tables)
    .map(([label, table]) => `${label}: ${counts[table] ?? 0}`)
    .join(', ');
}
