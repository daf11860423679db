import { digest } from '../base/digest.js';
import type { DocumentFile } from '../config/documents.js';
import type { Sql } from '../db/database.js';
import { cursorKey, type Page, type Paging, pageOf } from '../db/page.js';
import { cutDocument } from './passages.js';
import { wordsOf } from './words.js';

const PASSAGES_PER_INSERT = 500;

export interface DocumentView {
  documentId: number;
  title: string;
  source: string;
  summary: string;
  updatedAt: string;
}

export async function listDocuments(
  sql: Sql,
  paging: Paging,
): Promise<Page<DocumentView> & { total: number }> {
  const rows = await sql.query<Omit<DocumentView, 'updatedAt'> & { updatedAt: Date }>(
    `select id as "documentId", title, source, summary, updated_at as "updatedAt" from signoff.documents
     where $1::bigint is null or id > $1 order by id limit $2`,
    [cursorKey(paging, 'number'), paging.limit + 1],
  );
  const [count] = await sql.query<{ total: number }>('select count(*) as total from signoff.documents');
  const page = pageOf(
    rows,
    paging,
    (row) => row.documentId,
    (row) => ({ ...row, updatedAt: row.updatedAt.toISOString() }),
  );
  return { ...page, total: count?.total ?? 0 };
}

/** Makes the folder's documents exactly these. */
export async function applyDocuments(tx: Sql, files: DocumentFile[]): Promise<void> {
  const sources = files.map((file) => file.source);
  await tx.query(`delete from signoff.documents where owner = 'folder' and source <> all($1)`, [sources]);
  const stored = new Set(
    (await tx.query<{ hash: string }>('select hash from signoff.documents')).map((row) => row.hash),
  );
  for (const file of files) {
    const hash = digest(file);
    if (!stored.has(hash)) await saveDocument(tx, file, hash);
  }
}

/** A passage whose text has not changed keeps its row, and so its vector. */
async function saveDocument(tx: Sql, file: DocumentFile, hash: string): Promise<void> {
  const { title, summary, passages } = cutDocument(file);
  const [document] = await tx.query<{ id: number }>(
    `insert into signoff.documents (source, owner, title, summary, hash) values ($1, 'folder', $2, $3, $4)
     on conflict (source) do update set owner = 'folder', title = $2, summary = $3, hash = $4, updated_at = now()
     returning id`,
    [file.source, title, summary, hash],
  );
  const hashed = passages.map((passage) => ({ ...passage, hash: digest([title, passage]) }));
  const hashes = hashed.map((passage) => passage.hash);
  await tx.query('delete from signoff.passages where document_id = $1 and hash <> all($2)', [
    document?.id,
    hashes,
  ]);
  for (let start = 0; start < hashed.length; start += PASSAGES_PER_INSERT) {
    const rows = hashed.slice(start, start + PASSAGES_PER_INSERT).map((passage) => ({
      ...passage,
      headwords: wordsOf(`${title} ${passage.heading}`),
      words: wordsOf(passage.content),
    }));
    await tx.query(
      `insert into signoff.passages (document_id, hash, heading, content, words)
       select $1, hash, heading, content, setweight(to_tsvector('english', headwords), 'B') || to_tsvector('english', words)
       from json_to_recordset($2) as p (hash text, heading text, content text, headwords text, words text)
       on conflict do nothing`,
      [document?.id, JSON.stringify(rows)],
    );
  }
}
