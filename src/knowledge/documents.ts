import { createHash } from 'node:crypto';
import { basename, extname } from 'node:path';
import { ownedByFolder, SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import type { Sql } from '../db/database.js';
import { cursorKey, type Page, type Paging, pageOf } from '../db/page.js';
import type { PreparedDocument } from './passages.js';

export type Owner = 'folder' | 'api';

export interface DocumentView {
  documentId: number;
  title: string;
  source: string;
  summary: string;
  owner: Owner;
  updatedAt: string;
}

export async function listDocuments(
  sql: Sql,
  paging: Paging,
): Promise<Page<DocumentView> & { total: number }> {
  const rows = await sql.query<Omit<DocumentView, 'updatedAt'> & { updatedAt: Date }>(
    `select id as "documentId", title, source, summary, owner, updated_at as "updatedAt" from signoff.documents
     where problem is null and ($1::bigint is null or id > $1) order by id limit $2`,
    [cursorKey(paging, 'number'), paging.limit + 1],
  );
  const [count] = await sql.query<{ total: number }>(
    'select count(*) as total from signoff.documents where problem is null',
  );
  const page = pageOf(
    rows,
    paging,
    (row) => row.documentId,
    (row) => ({ ...row, updatedAt: row.updatedAt.toISOString() }),
  );
  return { ...page, total: count?.total ?? 0 };
}

export function hashOf(bytes: Buffer): string {
  return createHash('sha256').update(bytes).digest('hex');
}

/** Stores a file that has yet to be parsed. The passages of its previous version stay searchable until then. */
export async function storeFile(tx: Sql, source: string, owner: Owner, bytes: Buffer): Promise<number> {
  const [stored] = await tx.query<{ id: number }>(
    `insert into signoff.documents as d (source, owner, title, summary, hash, bytes) values ($1, $2, $3, '', $4, $5)
     on conflict (source) do update set owner = $2, hash = $4, bytes = $5, problem = null, warning = null, updated_at = now()
       where $2 = 'folder' or d.owner = 'api'
     returning id`,
    [source, owner, basename(source, extname(source)), hashOf(bytes), bytes],
  );
  if (!stored) throw ownedByFolder('document', source);
  return stored.id;
}

export async function deleteDocument(tx: Sql, source: string): Promise<number> {
  const [found] = await tx.query<{ id: number; owner: Owner }>(
    'select id, owner from signoff.documents where source = $1 for update',
    [source],
  );
  if (!found) throw new SignoffError('not_found', `There is no document ${quote(source)}.`);
  if (found.owner === 'folder') throw ownedByFolder('document', source);
  await tx.query('delete from signoff.documents where id = $1', [found.id]);
  return found.id;
}

/** A passage whose text has not changed keeps its row, and so its vector. */
export async function addPassages(tx: Sql, id: number, batch: string): Promise<void> {
  await tx.query(
    `insert into signoff.passages (document_id, hash, heading, content, words)
     select $1, hash, heading, content, setweight(to_tsvector('english', headwords), 'B') || to_tsvector('english', words)
     from json_to_recordset($2) as p (hash text, heading text, content text, headwords text, words text)
     on conflict do nothing`,
    [id, batch],
  );
}

/** Call when all batches are saved. Deletes the passages of earlier versions, and the stored bytes of the file. */
export async function markRead(
  tx: Sql,
  id: number,
  { title, summary, hashes, warning }: PreparedDocument,
): Promise<void> {
  await tx.query(
    `delete from signoff.passages where document_id = $1 and hash = any(array(
       select hash from signoff.passages where document_id = $1 except select unnest(string_to_array($2, ','))))`,
    [id, hashes],
  );
  await tx.query(
    'update signoff.documents set title = $2, summary = $3, warning = $4, bytes = null where id = $1',
    [id, title, summary, warning ?? null],
  );
}

export async function savePassages(tx: Sql, id: number, prepared: PreparedDocument): Promise<void> {
  for (const batch of prepared.batches) await addPassages(tx, id, batch);
  await markRead(tx, id, prepared);
}

export async function markUnreadable(tx: Sql, id: number, problem: string): Promise<void> {
  await tx.query('delete from signoff.passages where document_id = $1', [id]);
  await tx.query('update signoff.documents set problem = $2, bytes = null where id = $1', [id, problem]);
}
