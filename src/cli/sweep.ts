import type { Logger } from 'pino';
import { deleteExpiredSignIns } from '../access/sign-ins.js';
import { messageOf } from '../base/errors.js';
import { forgetOldRequests } from '../catalog/requests.js';
import type { Database } from '../db/database.js';
import type { Queue } from '../db/queue.js';
import { deleteUnusedFiles } from '../files/store.js';
import { deleteUncollectedMail } from '../mcp/mail.js';
import { deleteExpiredSessions } from '../mcp/sessions.js';
import { projectsWithQueues } from '../projects/gates.js';
import { admitJob } from '../runs/jobs.js';
import { deleteEndedRuns } from '../runs/run-rows.js';

const EVERY_MS = 5 * 60_000;

/** Removes what has expired, and offers free slots again. Every replica may do it, at any time. */
export async function sweep(
  database: Database,
  queue: Queue,
  retentionDays: number | undefined,
): Promise<void> {
  await deleteExpiredSessions(database);
  await deleteExpiredSignIns(database);
  await forgetOldRequests(database);
  if (retentionDays !== undefined) await deleteEndedRuns(database, retentionDays);
  await deleteUncollectedMail(database);
  await deleteUnusedFiles(database);
  await queue.send(
    database,
    'signals',
    (await projectsWithQueues(database)).map((id) => admitJob(id)),
  );
  // The embedded database has no autovacuum.
  if (database.embedded) await database.query('vacuum (analyze)');
}

/** Returns the way to stop. */
export function sweepRegularly(
  database: Database,
  queue: Queue,
  retentionDays: number | undefined,
  logger: Logger,
): () => void {
  const failed = (error: unknown): void => logger.warn({ cause: messageOf(error) }, 'the sweep failed');
  const timer = setInterval(() => sweep(database, queue, retentionDays).catch(failed), EVERY_MS).unref();
  return () => clearInterval(timer);
}
