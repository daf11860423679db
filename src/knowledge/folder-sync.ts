import { messageOf } from '../base/errors.js';
import type { DocumentFile } from '../config/knowledge-files.js';
import type { Sql } from '../db/database.js';
import { hashOf, markUnreadable, savePassages, storeFile } from './documents.js';
import { needsExtracting, prepareInProcess, Unreadable } from './parser.js';

/**
 * Up to this much changed text is parsed during the start, so that a small folder is searchable from the first request.
 */
const READ_AT_ONCE_BYTES = 100_000;

export function unreadableWarning(source: string, problem: string): string {
  return `knowledge/${source} is not indexed. ${problem}`;
}

export function partialWarning(source: string, warning: string): string {
  return `knowledge/${source} is indexed in part. ${warning}`;
}

/**
 * Makes the database's folder-owned documents match these files. Returns a warning for each that it finds unreadable.
 */
export async function applyDocuments(tx: Sql, files: DocumentFile[]): Promise<string[]> {
  const sources = files.map((file) => file.source);
  await tx.query(`delete from signoff.documents where owner = 'folder' and source <> all($1)`, [sources]);
  const stored = await tx.query<{ source: string; hash: string }>(
    `select source, hash from signoff.documents where owner = 'folder' and problem is null`,
  );
  const hashes = new Map(stored.map(({ source, hash }) => [source, hash]));
  const warnings: string[] = [];
  let allowance = READ_AT_ONCE_BYTES;
  for (const file of files) {
    const { source } = file;
    try {
      const bytes = bytesOf(file);
      if (hashes.get(source) === hashOf(bytes)) continue;
      const id = await storeFile(tx, source, 'folder', bytes);
      if (bytes.length > allowance || needsExtracting(source)) continue;
      allowance -= bytes.length;
      await savePassages(tx, id, await prepareInProcess(source, bytes));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      await markUnreadable(tx, await storeFile(tx, source, 'folder', Buffer.alloc(0)), error.problem);
      warnings.push(unreadableWarning(source, error.problem));
    }
  }
  return warnings;
}

/** Parses every file with no database, for `signoff check`, and returns the warnings. */
export async function checkDocuments(files: DocumentFile[]): Promise<string[]> {
  const warnings: string[] = [];
  for (const file of files) {
    try {
      const { warning } = await prepareInProcess(file.source, bytesOf(file));
      if (warning) warnings.push(partialWarning(file.source, warning));
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      warnings.push(unreadableWarning(file.source, error.problem));
    }
  }
  return warnings;
}

function bytesOf({ source, read }: DocumentFile): Buffer {
  try {
    return read();
  } catch (error) {
    throw new Unreadable(source, messageOf(error));
  }
}
