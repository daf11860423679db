import type { RequestListener } from 'node:http';
import type { Logger } from 'pino';
import type { Authenticator } from '../access/authenticator.js';
import type { Clock } from '../base/clock.js';
import type { Database } from '../db/database.js';
import { dump } from './dump.js';

export const BACKUP_PATH = '/backup';
/** The server can do nothing else during a backup, so a reader that has stalled is cut off. */
const STALLED_MS = 30_000;

/**
 * Adds the backup route to the server's loopback port. Only one process can open the embedded database, so `signoff
 * backup` asks the running server to write the backup.
 */
export function withBackupRoute(
  app: RequestListener,
  database: Database,
  authenticator: Authenticator,
  logger: Logger,
  clock: Clock,
): RequestListener {
  return (request, response) => {
    const isAsked =
      request.url === BACKUP_PATH &&
      authenticator.isLocalKey(request.headers.authorization?.replace('Bearer ', ''));
    if (!isAsked) return app(request, response);
    response.setTimeout(STALLED_MS, () => response.destroy());
    dump(database, response, clock).catch((err: unknown) => logger.error({ err }, 'a backup failed'));
  };
}
