import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, StartError } from '../base/errors.js';
import { linesOf } from '../base/text-encoding.js';
import { MIGRATION_COUNT } from '../db/migrations.js';

/** Stored in every backup. Raise it when the format changes, and keep reading the earlier ones. */
export const BACKUP_FORMAT = 1;

/**
 * A backup is gzipped JSON Lines: this header, then each section followed by its rows, then a trailer. A row is an
 * array of values in PostgreSQL's text format, which every version of PostgreSQL reads.
 */
export interface Header {
  signoffBackup: number;
  release: string;
  createdAt: string;
  /** The number of migrations that had been applied. */
  migrations: number;
  sequences: Record<string, number>;
}

export interface Section {
  table: string;
  columns: string[];
}

/** The section of pending jobs. It has columns of its own, because pg-boss may change its table. */
export const JOBS: Section = { table: '(jobs)', columns: ['id', 'queue', 'data', 'at', 'key'] };

export interface Batch extends Section {
  /** Each as JSON. */
  rows: string[];
}

const BATCH_CHARACTERS = 2_000_000;

/** Adds the trailer, which holds a digest of all before it. */
export async function* withTrailer(texts: AsyncIterable<string>): AsyncGenerator<string> {
  const hash = createHash('sha256');
  for await (const text of texts) {
    hash.update(text);
    yield text;
  }
  yield `${JSON.stringify({ sha256: hash.digest('hex') })}\n`;
}

/**
 * Yields the header, and then batches of rows. If the file is damaged it throws, possibly only after the last batch.
 */
export async function* readBackup(path: string): AsyncGenerator<Header | Batch> {
  const input = pipeline(createReadStream(path), createGunzip(), () => {});
  const hash = createHash('sha256');
  let batch: Batch | undefined;
  let [size, isFirst, hasEnded] = [0, true, false];
  try {
    for await (const line of linesOf(input)) {
      if (hasEnded) throw new Error('there is more after its end');
      const mark = line.startsWith('[') ? undefined : JSON.parse(line);
      if (isFirst) yield headerOf(mark, path);
      else if (batch && (mark || size > BATCH_CHARACTERS)) {
        if (batch.rows.length > 0) yield batch;
        [batch, size] = [{ ...batch, rows: [] }, 0];
      }
      if (mark?.table) batch = { table: mark.table, columns: mark.columns, rows: [] };
      if (mark?.sha256 && mark.sha256 !== hash.copy().digest('hex')) throw new Error('its digest is wrong');
      if (!mark) batch?.rows.push(line);
      [size, isFirst, hasEnded] = [size + line.length, false, !!mark?.sha256];
      hash.update(`${line}\n`);
    }
    if (!hasEnded) throw new Error('it is cut short');
  } catch (error) {
    if (error instanceof StartError) throw error;
    // A parser's message would quote the data.
    const cause = error instanceof SyntaxError ? 'a line is not JSON' : messageOf(error);
    const fault = Object(error).syscall ? 'cannot be read' : 'is damaged, or is not a backup';
    throw new StartError(`${path} ${fault} (${cause}). Nothing was changed.`);
  } finally {
    input.destroy();
  }
}

/** Reads a backup to its end, and counts the rows of each table. */
export async function verifyBackup(path: string): Promise<Record<string, number>> {
  const counts: Record<string, number> = {};
  for await (const part of readBackup(path))
    if ('rows' in part) counts[part.table] = (counts[part.table] ?? 0) + part.rows.length;
  return counts;
}

function headerOf(header: Header | undefined, path: string): Header {
  if (!header?.signoffBackup) throw new Error('it has no header');
  if (header.signoffBackup <= BACKUP_FORMAT && header.migrations <= MIGRATION_COUNT) return header;
  throw new StartError(
    `${path} was written by Signoff ${header.release}, which is newer. Restore it with that release, or a later one.`,
  );
}
