import { toSql } from 'pgvector';
import { type Database, lockFor, type Sql } from '../db/database.js';
import type { Queue } from '../db/queue.js';
import type { Embedder } from './embedder.js';

/** One job embeds for this long and then queues the next, so that it never outlives its claim. */
const JOB_MS = 30_000;

/** The type in which vectors of a length are compared. pgvector indexes none above 4,000 dimensions. */
export function vectorType(dimensions: number): string {
  return `${dimensions > 2000 && dimensions <= 4000 ? 'halfvec' : 'vector'}(${dimensions})`;
}

/** Written as ranges so that it is answered from the index. */
const LACKS_VECTOR = '(p.model is null or p.model < $1 or p.model > $1)';

export async function countUnembedded(sql: Sql, model: string): Promise<number> {
  const [row] = await sql.query<{ count: number }>(
    `select count(*) from signoff.passages p where ${LACKS_VECTOR}`,
    [model],
  );
  return row?.count ?? 0;
}

export async function queueEmbedding(sql: Sql, queue: Queue, embedder: Embedder | undefined): Promise<void> {
  if (embedder && (await countUnembedded(sql, embedder.model)) > 0)
    await queue.send(sql, 'embeddings', [{ data: {} }]);
}

/** Embeds passages that have no vector of this model. Each batch is saved as it comes, so a crash loses one. */
export async function embedSome(database: Database, queue: Queue, embedder: Embedder): Promise<void> {
  for (const deadline = Date.now() + JOB_MS; Date.now() < deadline; ) {
    const passages = await database.query<{ id: number; text: string }>(
      `select p.id, concat_ws(E'\\n', d.title, nullif(p.heading, d.title), p.content) as text
       from signoff.passages p join signoff.documents d on d.id = p.document_id where ${LACKS_VECTOR} limit $2`,
      [embedder.model, embedder.batchSize],
    );
    if (passages.length === 0) return;
    const vectors = await embedder.embed(passages.map((passage) => passage.text));
    await database.transaction(async (tx) => {
      await lockFor(tx, 'vectors');
      await ensureIndex(tx, vectors[0]?.length ?? 0);
      await tx.query(
        `update signoff.passages p set model = $1, embedding = v.embedding::vector
         from unnest($2::bigint[], $3::text[]) as v (id, embedding) where p.id = v.id`,
        [embedder.model, passages.map((passage) => passage.id), vectors.map((vector) => toSql(vector))],
      );
    });
  }
  await queueEmbedding(database, queue, embedder);
}

/** The column takes vectors of any length, so each length has a partial index of its own. */
async function ensureIndex(tx: Sql, dimensions: number): Promise<void> {
  if (dimensions > 4000) return;
  const type = vectorType(dimensions);
  await tx.query(
    `create index if not exists passages_by_vector_${dimensions} on signoff.passages
     using hnsw ((embedding::${type}) ${type.replace(/\(.*/, '')}_cosine_ops) where vector_dims(embedding) = ${dimensions}`,
  );
}
