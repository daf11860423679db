import type { Logger } from 'pino';
import type { Database } from './database.js';
import { openEmbedded } from './embedded/embedded.js';
import { migrate } from './migrations.js';
import { openPostgres } from './postgres/postgres.js';

/**
 * Opens PostgreSQL if a URL is given, and otherwise the embedded database. `started` is that one, if it is open
 * already.
 */
export async function connectDatabase(
  url: string | undefined,
  folder: string,
  logger: Logger,
  started?: Database,
): Promise<Database> {
  if (!url) return started ?? openEmbedded(folder);
  await started?.close();
  return openPostgres(url, logger);
}

/** Connects, and brings the schema up to date. */
export async function openDatabase(...where: Parameters<typeof connectDatabase>): Promise<Database> {
  const database = await connectDatabase(...where);
  try {
    await database.transaction(migrate);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
