import type { Logger } from 'pino';
import { messageOf } from '../base/errors.js';
import { forgetOldRequests } from '../catalog/requests.js';
import type { Database } from '../db/database.js';
import { deleteExpiredSessions } from '../mcp/sessions.js';
import { deleteEndedRuns } from '../runs/run-rows.js';

const EVERY_MS = 5 * 60_000;

/** Removes what has expired. Every replica may do it, at any time. */
export async function sweep(database: Database, retentionDays: number | undefined): Promise<void> {
  await deleteExpiredSessions(database);
  await forgetOldRequests(database);
  if (retentionDays !== undefined) await deleteEndedRuns(database, retentionDays);
  // The embedded database has no autovacuum.
  if (database.embedded) await database.query('vacuum (analyze)');
}

/** Returns the way to stop. */
export function sweepRegularly(
  database: Database,
  retentionDays: number | undefined,
  logger: Logger,
): () => void {
  const failed = (error: unknown): void => logger.warn({ cause: messageOf(error) }, 'the sweep failed');
  const timer = setInterval(() => sweep(database, retentionDays).catch(failed), EVERY_MS).unref();
  return () => clearInterval(timer);
}
