import { toSql } from 'pgvector';
import type { components } from '../../generated/api.js';
import { type Database, lockFor, onlyRow, type Sql } from '../db/database.js';

export type Hit = components['schemas']['Passage'];
export const HIT_COLUMNS = 'd.id as "documentId", d.title, d.source, p.heading, p.content';

/** The candidates that an HNSW scan keeps at a time. `bench:vectors` measures it. */
const EF_SEARCH = 200;
/** The most dimensions that pgvector can index, for each type. */
const INDEXED = { vector: 2000, halfvec: 4000 };

/** Written with ranges and not `<>`, so that it can use the index. */
const LACKS_VECTOR = '(p.model is null or p.model < $1 or p.model > $1)';

/** The vectors of one model. The column takes any length, so each model has a partial index of its own. */
interface VectorIndex {
  index: string;
  kind: keyof typeof INDEXED;
  type: string;
  members: string;
}

function vectorIndexOf(model: string, dimensions: number): VectorIndex {
  // The key goes into the SQL text, since PostgreSQL uses a partial index only if its condition appears there
  // literally.
  if (!/^\w+$/.test(model)) throw new Error(`A model's key must be one word, and is ${model}.`);
  const kind = dimensions > INDEXED.vector && dimensions <= INDEXED.halfvec ? 'halfvec' : 'vector';
  return {
    index: `passages_near_${model}_${dimensions}`,
    kind,
    type: `${kind}(${dimensions})`,
    members: `model = '${model}' and vector_dims(embedding) = ${dimensions}`,
  };
}

export interface Coverage {
  /** The number of passages that this model has not embedded yet. */
  waiting: number;
  /** The length of its vectors, once there is one. */
  dimensions: number | null;
}

export async function coverage(sql: Sql, model: string): Promise<Coverage> {
  const rows = await sql.query<Coverage>(
    `select (select count(*) from signoff.passages p where ${LACKS_VECTOR}) as waiting,
       (select vector_dims(embedding) from signoff.passages
        where model = $1 and embedding is not null limit 1) as dimensions`,
    [model],
  );
  return onlyRow(rows);
}

export interface Unembedded {
  id: number;
  text: string;
}

export function nextUnembedded(
  sql: Sql,
  model: string,
  count: number,
  except: number[],
): Promise<Unembedded[]> {
  return sql.query(
    `select p.id, concat_ws(E'\\n', d.title, nullif(p.heading, d.title), p.content) as text
     from (select * from signoff.passages p where ${LACKS_VECTOR} and p.id <> all($3::bigint[]) limit $2) as p
     join signoff.documents d on d.id = p.document_id order by p.id`,
    [model, count, except],
  );
}

/** A passage with no vector in `vectors` is marked as rejected, and is not sent to this model again. */
export async function saveVectors(
  sql: Sql,
  model: string,
  ids: number[],
  vectors: number[][],
): Promise<void> {
  await sql.query(
    `update signoff.passages p set model = $1, embedding = v.embedding::vector
     from unnest($2::bigint[], $3::text[]) as v (id, embedding) where p.id = v.id`,
    [model, ids, vectors.map((vector) => toSql(vector))],
  );
}

/** Creates the model's index, and drops those of models before it, whose vectors are about to be replaced. */
export async function ensureIndex(tx: Sql, model: string, dimensions: number): Promise<void> {
  const { index, kind, type, members } = vectorIndexOf(model, dimensions);
  await lockFor(tx, 'vectors');
  const existing = await tx.query<{ name: string }>(
    `select indexname as name from pg_indexes where schemaname = 'signoff' and indexname like 'passages_near_%'`,
  );
  if (existing.some(({ name }) => name === index)) return;
  for (const { name } of existing) await tx.query(`drop index signoff.${name}`);
  if (dimensions > INDEXED.halfvec) return;
  await tx.query(
    `create index ${index} on signoff.passages using hnsw ((embedding::${type}) ${kind}_cosine_ops) where ${members}`,
  );
}

/** Builds the index for existing vectors, as after a restore, for the model that has the most. */
export async function indexVectors(tx: Sql): Promise<void> {
  const [most] = await tx.query<{ model: string; dimensions: number }>(
    `select model, vector_dims(embedding) as dimensions from signoff.passages where embedding is not null
     group by 1, 2 order by count(*) desc limit 1`,
  );
  if (most) await ensureIndex(tx, most.model, most.dimensions);
}

/** The passages nearest to a vector, best first, among those of the same model. */
export async function nearestTo(
  database: Database,
  model: string,
  vector: number[],
  count: number,
): Promise<Hit[]> {
  const { type, members } = vectorIndexOf(model, vector.length);
  const distance = `embedding::${type} <=> $1::text::${type}`;
  const hits = await database.transaction(async (tx) => {
    // The planner ignores the cost of fetching long vectors, and would often sort them all instead of using the index.
    await tx.query(
      `select set_config('hnsw.ef_search', $1, true), set_config('enable_sort', 'off', true),
         set_config('jit', 'off', true)`,
      [String(Math.max(EF_SEARCH, 2 * count))],
    );
    // Deleted passages stay in the index until a vacuum, and use up candidates. pgvector before 0.8 lacks this setting.
    await tx.query(
      `select set_config('hnsw.iterative_scan', 'relaxed_order', true) from pg_extension
       where extname = 'vector' and string_to_array(extversion, '.')::int[] >= '{0,8}'`,
    );
    const scan = (order: string): Promise<Hit[]> =>
      tx.query<Hit>(
        `select ${HIT_COLUMNS}, 1 - distance as score
         from (select document_id, heading, content, ${distance} as distance from signoff.passages
               where ${members} order by ${order} limit $2) as p
         join signoff.documents d on d.id = p.document_id`,
        [toSql(vector), count],
      );
    const indexed = await scan('distance');
    // Even an iterative scan can return too few. Adding 0 keeps the index from being used, so that search is exact.
    return indexed.length < count ? scan(`(${distance}) + 0`) : indexed;
  });
  return hits.sort((a, b) => b.score - a.score || a.documentId - b.documentId);
}
