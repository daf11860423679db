import { messageOf } from '../base/errors.js';
import type { Database, Sql } from '../db/database.js';
import { changedLength, countUnread } from './indexing.js';
import type { KnowledgeBase } from './knowledge-base.js';
import { wordsOf } from './passages.js';
import { coverage, HIT_COLUMNS, type Hit, nearestTo } from './vectors.js';

type Mode = 'semantic' | 'keyword' | 'hybrid';

export interface Search {
  query: string;
  count: number;
  threshold: number;
  mode: Mode;
}

export interface SearchResult {
  mode: Mode;
  note?: string;
  data: Hit[];
  nearest?: Hit[];
}

const NEAREST = 3;
/**
 * Reciprocal rank fusion. Its usual constant of 60 suits long lists: among five results, a passage far down in
 * both rankings would push out the first of either.
 */
const FUSION = { constant: 1, depth: 50 };

export async function search(
  database: Database,
  knowledge: KnowledgeBase,
  request: Search,
): Promise<SearchResult> {
  // Counted before searching, so that a document that is finished during the search still gets the note.
  const unread = await countUnread(database);
  const findings = await find(database, knowledge, request);
  if (unread === 0) return findings;
  const note = `Some passages may be missing, because documents are still being read (documents to go: ${unread}).`;
  return { ...findings, note: findings.note ? `${findings.note} ${note}` : note };
}

async function find(database: Database, knowledge: KnowledgeBase, request: Search): Promise<SearchResult> {
  const { query, count, threshold, mode } = request;
  if (mode === 'keyword') return { mode, data: await byKeyword(database, query, count) };
  const depth = Math.max(count, mode === 'hybrid' ? FUSION.depth : NEAREST);
  const { similar, shortfall } = await bySimilarity(database, knowledge, query, depth);
  if (!similar) {
    const note = `Searched by keyword, because ${shortfall}.`;
    return { mode: 'keyword', note, data: await byKeyword(database, query, count) };
  }
  // A passage that has no vector yet can only be found by keyword.
  if (mode === 'hybrid' || shortfall) {
    const note = shortfall && `Some passages were searched only by keyword, because ${shortfall}.`;
    const data = fuse([similar, await byKeyword(database, query, depth)]).slice(0, count);
    return { mode: 'hybrid', note, data };
  }
  const data = similar.filter((passage) => passage.score >= threshold).slice(0, count);
  return data.length > 0 ? { mode, data } : { mode, data, nearest: similar.slice(0, NEAREST) };
}

/**
 * Finds passages that have any of the words. Rare words count for more, as in BM25, which PostgreSQL's ranking lacks.
 */
function byKeyword(sql: Sql, query: string, count: number): Promise<Hit[]> {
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
     select ${HIT_COLUMNS}, (weight / (weight + 1))::float8 as score
     from weights join signoff.passages p using (id) join signoff.documents d on d.id = p.document_id
     order by weight desc, p.id`,
    [wordsOf(query), count],
  );
}

interface SimilarityResult {
  /** Absent if vector search is unavailable. */
  similar?: Hit[];
  /** Why vector search is unavailable or incomplete. */
  shortfall?: string;
}

async function bySimilarity(
  database: Database,
  knowledge: KnowledgeBase,
  query: string,
  count: number,
): Promise<SimilarityResult> {
  const { embedder } = knowledge;
  if (!embedder) return { shortfall: 'no embedding model is configured' };
  const { waiting, dimensions } = await coverage(database, embedder.key);
  const cause = knowledge.delayCause ?? 'the documents are still being embedded';
  const shortfall = waiting > 0 ? `${cause} (passages to go: ${waiting})` : undefined;
  if (shortfall && !dimensions) return { shortfall };
  const vectors = await embedder.embed([query], 'query').catch(messageOf);
  if (typeof vectors === 'string') return { shortfall: vectors };
  const [vector = []] = vectors;
  if (dimensions && vector.length !== dimensions)
    return { shortfall: changedLength(dimensions, vector.length) };
  return { similar: await nearestTo(database, embedder.key, vector, count), shortfall };
}

function fuse(rankings: Hit[][]): Hit[] {
  const fused = new Map<string, Hit>();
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
