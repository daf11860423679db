import type { Logger } from 'pino';
import type { Database, Sql } from '../db/database.js';
import { addPassages, markRead, markUnreadable } from './documents.js';
import { partialWarning, unreadableWarning } from './folder.js';
import { type Reader, Unreadable } from './reader.js';

interface Unread {
  id: number;
  source: string;
  hash: string;
  bytes: Uint8Array;
}

export async function countUnread(sql: Sql): Promise<number> {
  const [row] = await sql.query<{ count: number }>(
    'select count(*) from signoff.documents where bytes is not null',
  );
  return row?.count ?? 0;
}

/**
 * Cuts the smallest unread document into passages, and says whether there was one. Each batch is a
 * transaction of its own, and the file is kept until the last, so after a crash it is only parsed again.
 */
export async function readNext(database: Database, reader: Reader, logger: Logger): Promise<boolean> {
  const [document] = await database.query<Unread>(
    `select id, source, hash, bytes from signoff.documents where id =
       (select id from signoff.documents where bytes is not null order by length(bytes), id limit 1)`,
  );
  if (!document) return false;
  const { id, source, hash, bytes } = document;
  /** Writes nothing once the document has been replaced, deleted, or read by another replica. */
  const whileCurrent = (write: (tx: Sql) => Promise<void>): Promise<boolean> =>
    database.transaction(async (tx) => {
      const held = await tx.query(
        'select 1 from signoff.documents where id = $1 and hash = $2 and bytes is not null for no key update',
        [id, hash],
      );
      if (held.length > 0) await write(tx);
      return held.length > 0;
    });
  try {
    const prepared = await reader.prepare(source, Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    for (const batch of prepared.batches) {
      if (!(await whileCurrent((tx) => addPassages(tx, id, batch)))) return true;
    }
    await whileCurrent((tx) => markRead(tx, id, prepared));
    if (prepared.warning) logger.warn(partialWarning(source, prepared.warning));
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    await whileCurrent((tx) => markUnreadable(tx, id, error.problem));
    logger.warn(unreadableWarning(source, error.problem));
  }
  return true;
}
