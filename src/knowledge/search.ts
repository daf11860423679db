import { toSql } from 'pgvector';
import type { components } from '../../generated/api.js';
import { messageOf } from '../base/errors.js';
import type { Database, Sql } from '../db/database.js';
import type { Embedder } from './embedder.js';
import { countUnembedded, vectorType } from './vectors.js';
import { wordsOf } from './words.js';

type Passage = components['schemas']['Passage'];
type Mode = 'semantic' | 'keyword' | 'hybrid';

export interface Search {
  query: string;
  count: number;
  threshold: number;
  mode: Mode;
}

export interface Findings {
  mode: Mode;
  note?: string;
  data: Passage[];
  nearest?: Passage[];
}

const NEAREST = 3;
/** Reciprocal rank fusion's usual constant, and how deep into each ranking it looks. */
const FUSION = { constant: 60, depth: 50 };
const COLUMNS = 'd.id as "documentId", d.title, d.source, p.heading, p.content';

export async function search(
  database: Database,
  embedder: Embedder | undefined,
  request: Search,
): Promise<Findings> {
  const { query, count, threshold, mode } = request;
  if (mode === 'keyword') return { mode, data: await byKeyword(database, query, count) };
  const depth = Math.max(count, mode === 'hybrid' ? FUSION.depth : NEAREST);
  const similar = await byMeaning(database, embedder, query, depth);
  if (typeof similar === 'string') {
    return {
      mode: 'keyword',
      note: `Searched by keyword, because ${similar}.`,
      data: await byKeyword(database, query, count),
    };
  }
  if (mode === 'hybrid')
    return { mode, data: fuse([similar, await byKeyword(database, query, depth)]).slice(0, count) };
  const data = similar.filter((passage) => passage.score >= threshold).slice(0, count);
  return data.length > 0 ? { mode, data } : { mode, data, nearest: similar.slice(0, NEAREST) };
}

/** Any word may match. Each counts by its rarity, as in BM25, which PostgreSQL's own ranking leaves out. */
function byKeyword(sql: Sql, query: string, count: number): Promise<Passage[]> {
  return sql.query(
    `with terms as (
       select quote_literal(lexeme)::tsquery as term from unnest(to_tsvector('english', $1))
     ), hits as (
       select p.id, ts_rank(p.words, term) as rank, count(*) over (partition by term::text) as spread
       from terms join signoff.passages p on p.words @@ term
     ), weights as (
       select id, sum(rank / (rank + 0.05) * ln(1 + (total - spread + 0.5) / (spread + 0.5))) as weight
       from hits, (select count(*) as total from signoff.passages) as passages
       group by id order by weight desc, id limit $2
     )
     select ${COLUMNS}, (weight / (weight + 1))::float8 as score
     from weights join signoff.passages p using (id) join signoff.documents d on d.id = p.document_id
     order by weight desc, p.id`,
    [wordsOf(query), count],
  );
}

/** The nearest passages, or else why vectors are not to be had. */
async function byMeaning(
  database: Database,
  embedder: Embedder | undefined,
  query: string,
  count: number,
): Promise<Passage[] | string> {
  if (!embedder) return 'no embedding model is configured';
  const waiting = await countUnembedded(database, embedder.model);
  if (waiting > 0) return `the documents are still being embedded (passages to go: ${waiting})`;
  const vectors = await embedder.embed([query]).catch(messageOf);
  if (typeof vectors === 'string') return vectors;
  const [vector = []] = vectors;
  const type = vectorType(vector.length);
  const distance = `p.embedding::${type} <=> $1::text::${type}`;
  const passages = await database.transaction(async (tx) => {
    // An HNSW scan returns at most ef_search rows.
    await tx.query(`select set_config('hnsw.ef_search', $1, true)`, [String(Math.max(100, 2 * count))]);
    return tx.query<Passage>(
      `select ${COLUMNS}, 1 - distance as score
       from (select p.*, ${distance} as distance from signoff.passages p
             where vector_dims(p.embedding) = ${vector.length} and p.model = $2 order by ${distance} limit $3) as p
       join signoff.documents d on d.id = p.document_id order by distance, p.id`,
      [toSql(vector), embedder.model, count],
    );
  });
  // The cosine of a zero vector is not a number.
  return passages.filter((passage) => Number.isFinite(passage.score));
}

function fuse(rankings: Passage[][]): Passage[] {
  const fused = new Map<string, Passage>();
  const best = rankings.length / (FUSION.constant + 1);
  for (const ranking of rankings) {
    for (const [index, passage] of ranking.entries()) {
      const key = JSON.stringify([passage.documentId, passage.heading, passage.content]);
      const score = (fused.get(key)?.score ?? 0) + 1 / (FUSION.constant + index + 1) / best;
      fused.set(key, { ...passage, score });
    }
  }
  return [...fused.values()].sort((a, b) => b.score - a.score);
}
