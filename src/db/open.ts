import type { Logger } from 'pino';
import type { Database } from './database.js';
import { openEmbedded } from './embedded.js';
import { migrate } from './migrations.js';
import { openPostgres } from './postgres.js';

/** Opens and migrates PostgreSQL if a URL is given, else the embedded one, which may be `started` already. */
export async function openDatabase(
  url: string | undefined,
  folder: string,
  logger: Logger,
  started?: Database,
): Promise<Database> {
  if (url) await started?.close();
  const database = url ? await openPostgres(url, logger) : (started ?? (await openEmbedded(folder)));
  try {
    await migrate(database);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
