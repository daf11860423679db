import { createHash, randomBytes } from 'node:crypto';
import { lookup } from 'mime-types';
import { overLimit } from '../base/errors.js';
import { onlyRow, type Sql } from '../db/database.js';
import type { FileRecord } from '../schema/file-fields.js';

const CHUNK_BYTES = 256 * 1024;
const MIB = 1024 * 1024;

export interface FileRow extends FileRecord {
  number: number;
  projectId: string | null;
}

export const FILE_COLUMNS =
  'f.number, f.id, f.name, f.mime_type as "mimeType", f.size, f.project_id as "projectId"';

export interface Owner {
  projectId: string | null;
  userId: string;
}

/** An upload whose bytes are stored. Nobody can read it until `commitUpload`. */
export interface PendingUpload extends FileRecord {
  number: number;
  sha256: string;
}

export function recordOf({ id, name, mimeType, size }: FileRecord): FileRecord {
  return { id, name, mimeType, size };
}

export function newFileId(): string {
  return `wf_${randomBytes(16).toString('hex')}`;
}

/** Writes a chunk at a time and holds no transaction, so a slow sender ties up neither memory nor a connection. */
export async function receiveUpload(
  sql: Sql,
  { projectId, userId }: Owner,
  { fileName, mimeType }: { fileName: string; mimeType?: string },
  bytes: AsyncIterable<Buffer>,
  maxBytes: number,
): Promise<PendingUpload> {
  const name =
    fileName
      .replace(/^.*[/\\]/s, '')
      .replace(/\p{Cc}/gu, ' ')
      .trim() || 'file';
  const file = {
    id: newFileId(),
    name,
    mimeType: mimeType || lookup(name) || 'application/octet-stream',
    size: 0,
  };
  const { number } = onlyRow(
    await sql.query<{ number: number }>(
      'insert into signoff.files (id, project_id, uploaded_by, name, mime_type) values ($1, $2, $3, $4, $5) returning number',
      [file.id, projectId, userId, name, file.mimeType],
    ),
  );
  const hash = createHash('sha256');
  try {
    for await (const chunk of inChunks(bytes, maxBytes)) {
      await sql.query('insert into signoff.file_chunks values ($1, $2, $3)', [number, file.size, chunk]);
      hash.update(chunk);
      file.size += chunk.length;
      collectSpentBuffers(file.size);
    }
    return { ...file, number, sha256: hash.digest('hex') };
  } catch (error) {
    await discardUpload(sql, number);
    throw error;
  }
}

/** Every chunk reuses one buffer, so finish with a chunk before asking for the next. */
async function* inChunks(bytes: AsyncIterable<Buffer>, maxBytes: number): AsyncGenerator<Buffer> {
  const chunk = Buffer.alloc(CHUNK_BYTES);
  let total = 0;
  for await (const piece of bytes) {
    if (total + piece.length > maxBytes) throw overLimit('uploadBytes', maxBytes, 'The size of the file');
    for (let offset = 0; offset < piece.length; ) {
      const copied = piece.copy(chunk, total % CHUNK_BYTES, offset);
      offset += copied;
      total += copied;
      if (total % CHUNK_BYTES === 0) yield chunk;
    }
  }
  if (total % CHUNK_BYTES > 0) yield chunk.subarray(0, total % CHUNK_BYTES);
}

export async function commitUpload(tx: Sql, file: PendingUpload): Promise<FileRecord> {
  await tx.query('update signoff.files set id = $2, size = $3 where number = $1', [
    file.number,
    file.id,
    file.size,
  ]);
  return recordOf(file);
}

/** Does nothing if the upload has been committed. */
export async function discardUpload(sql: Sql, number: number): Promise<void> {
  await sql.query('delete from signoff.files where number = $1 and size is null', [number]);
}

export async function* bytesOf(sql: Sql, { number, size }: FileRow): AsyncGenerator<Uint8Array> {
  for (let position = 0; position < size; position += CHUNK_BYTES) {
    const text = 'select bytes from signoff.file_chunks where file = $1 and position = $2';
    yield onlyRow(await sql.query<{ bytes: Uint8Array }>(text, [number, position])).bytes;
    collectSpentBuffers(position);
  }
}

/**
 * Call for each chunk of a transfer. The buffers that sockets and the driver leave behind are outside the heap, and V8
 * lets over 100 MB of them gather in a 50 MiB transfer, against about 20 MB with this. A minor collection takes about a
 * millisecond and frees most, but only a full one frees the chunks of a download. The command exposes `gc`. An app that
 * embeds Signoff can do so with --expose-gc.
 */
function collectSpentBuffers(bytesSoFar: number): void {
  if (bytesSoFar === 0 || bytesSoFar % MIB !== 0) return;
  if (bytesSoFar % (16 * MIB) === 0) globalThis.gc?.();
  else globalThis.gc?.({ type: 'minor' });
}

export async function deleteUnusedFiles(sql: Sql): Promise<void> {
  await sql.query(
    `delete from signoff.files f where created_at < signoff.now() - interval '1 day'
     and not exists (select from signoff.run_files h where h.file = f.number)`,
  );
}
