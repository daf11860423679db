import type { Logger } from 'pino';
import type { Database, Sql } from '../db/database.js';
import { addPassages, markRead, markUnreadable } from './documents.js';
import { type Embedder, ProviderFailed, TextsRejected } from './embedder.js';
import { partialWarning, unreadableWarning } from './folder-sync.js';
import { type DocumentParser, Unreadable } from './parser.js';
import { coverage, ensureIndex, nextUnembedded, saveVectors, type Unembedded } from './vectors.js';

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
 * Parses the smallest waiting document into passages, and returns whether there was one. Each batch is saved in its own
 * transaction. The file's bytes are kept until the last, so after a crash it is simply parsed again.
 */
export async function parseNextDocument(
  database: Database,
  reader: DocumentParser,
  logger: Logger,
): Promise<boolean> {
  const [document] = await database.query<Unread>(
    `select id, source, hash, bytes from signoff.documents where id =
       (select id from signoff.documents where bytes is not null order by length(bytes), id limit 1)`,
  );
  if (!document) return false;
  const { id, source, hash, bytes } = document;
  /** Writes only if the document has not meanwhile been replaced, deleted, or parsed by another replica. */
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

/**
 * A text that a working provider always accepts. It is fairly long, since an overloaded one might still manage a short
 * one.
 */
const PROBE = 'This is an ordinary sentence about the working day. '.repeat(5);
/** A passage counts as rejected once it has failed on its own in this many jobs, with no outage in between. */
const MAX_FAILURES = 3;

/**
 * Embeds the passages that have no vector from this model, until `isOver`. Each batch is saved at once, so a crash
 * loses at most one. The caller keeps `failureCounts`, by passage id, from one job to the next.
 */
export async function embedPassages(
  database: Database,
  embedder: Embedder,
  failureCounts: Map<number, number>,
  isOver: () => boolean,
): Promise<void> {
  let { dimensions } = await coverage(database, embedder.key);
  let isIndexed = false;
  const postponed = new Map<number, ProviderFailed>();

  /** Embeds and saves a batch. Returns the error if the texts may have caused it, and throws any other. */
  const attempt = async (passages: Unembedded[]): Promise<TextsRejected | ProviderFailed | undefined> => {
    try {
      const vectors = await embedder.embed(
        passages.map((passage) => passage.text),
        'passage',
      );
      const length = vectors[0]?.length ?? 0;
      dimensions ??= length;
      if (length !== dimensions) throw new Error(changedLength(dimensions, length));
      if (!isIndexed) await database.transaction((tx) => ensureIndex(tx, embedder.key, length));
      isIndexed = true;
      await saveVectors(
        database,
        embedder.key,
        passages.map(({ id }) => id),
        vectors,
      );
      return undefined;
    } catch (error) {
      if (error instanceof TextsRejected || error instanceof ProviderFailed) return error;
      throw error;
    }
  };

  /** An outage or a wrong model name fails like a bad passage does, so this checks that the provider works at all. */
  const assertWorking = async (): Promise<void> => {
    await embedder.embed([PROBE], 'passage').catch((error: unknown) => {
      failureCounts.clear();
      throw error;
    });
  };

  const embed = async (passages: Unembedded[]): Promise<void> => {
    const error = await attempt(passages);
    const [passage] = passages;
    if (!error || !passage) return;
    // Either the batch is too large or one text is bad. Halving the batch handles both.
    const half = passages.length >> 1;
    if (half === 0 || error instanceof ProviderFailed) await assertWorking();
    if (half > 0) {
      await embed(passages.slice(0, half));
      return embed(passages.slice(half));
    }
    if (error instanceof ProviderFailed) {
      // Each check is made twice, since behind a load balancer with one bad server every other request fails.
      if (!(await attempt(passages)) || !(await attempt(passages))) return;
      await assertWorking();
      await assertWorking();
      const count = (failureCounts.get(passage.id) ?? 0) + 1;
      failureCounts.set(passage.id, count);
      if (count < MAX_FAILURES) return void postponed.set(passage.id, error);
    }
    await saveVectors(database, embedder.key, [passage.id], []);
  };

  while (!isOver()) {
    const passages = await nextUnembedded(database, embedder.key, embedder.batchSize, [...postponed.keys()]);
    if (passages.length === 0) {
      // Throwing makes the caller back off, so that a passage's failures are spread over time.
      const [fault] = postponed.values();
      if (fault) throw fault;
      return failureCounts.clear();
    }
    await embed(passages);
  }
}

export function changedLength(stored: number, given: number): string {
  return `the model gives ${given} dimensions where it gave ${stored} (set dimensions, to embed everything again)`;
}
