import type { Logger } from 'pino';
import type { Database } from './database.js';
import { migrate } from './migrations.js';

/** Opens and migrates PostgreSQL if a URL is given, else the embedded one. Only the driver in use is loaded. */
export async function openDatabase(
  url: string | undefined,
  folder: string,
  logger: Logger,
): Promise<Database> {
  const database = url
    ? await (await import('./postgres.js')).openPostgres(url, logger)
    : await (await import('./embedded.js')).openEmbedded(folder);
  try {
    await migrate(database);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
