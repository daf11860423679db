// Holds the product's vector query against an exact scan, in a database of its own on DATABASE_URL.
import { toSql } from 'pgvector';
import { pino } from 'pino';
import { openDatabase } from '../../src/db/open.js';
import { openPostgres } from '../../src/db/postgres/postgres.js';
import { ensureIndex, nearestTo } from '../../src/knowledge/vectors.js';
import { mean, percentile, timed } from './figures.js';

const PASSAGES = Number(process.env.PASSAGES ?? 100_000);
const DIMENSIONS = 1536;
const QUERIES = 100;
const BATCH = 500;
const MODEL = 'bench';

let seed = 1;
const uniform = () => {
  seed = (seed * 48_271) % 2_147_483_647;
  return seed / 2_147_483_647;
};
const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
const direction = () => Float32Array.from({ length: DIMENSIONS }, normal);
const pick = (list) => list[Math.floor(uniform() * list.length)];

// As with text, a vector has a subject, a topic within it, a little of two other topics, and noise of its own.
const subjects = Array.from({ length: 50 }, direction);
const topics = Array.from({ length: 2000 }, () => ({ subject: pick(subjects), own: direction() }));
function draw() {
  const [main, second, third] = [pick(topics), pick(topics), pick(topics)];
  return Array.from(main.own, (own, axis) => {
    const mixed = main.subject[axis] + own + 0.5 * second.own[axis] + 0.3 * third.own[axis];
    return Math.round((mixed + 0.8 * normal()) * 1000) / 1000;
  });
}

async function fill(database) {
  await database.query(
    `insert into signoff.documents (source, owner, title, summary, hash) values ('bench', 'api', '', '', '')`,
  );
  for (let start = 0; start < PASSAGES; start += BATCH) {
    await database.query(
      `insert into signoff.passages (document_id, hash, heading, content, words, model, embedding)
       select 1, n + $3, n + $3, repeat('text ', 100), '', $1, v::vector
       from unnest(string_to_array($2, ';')) with ordinality as given (v, n)`,
      [MODEL, Array.from({ length: BATCH }, () => toSql(draw())).join(';'), start],
    );
  }
  await database.transaction(async (tx) => {
    await tx.query(`set local maintenance_work_mem = '1GB'; set local max_parallel_maintenance_workers = 0`);
    await ensureIndex(tx, MODEL, DIMENSIONS);
  });
  await database.query('analyze');
}

/** No index is on this expression, so it reads every vector. */
const exactly = (database, vector) =>
  database.query('select heading from signoff.passages order by embedding <=> $1::vector limit 10', [
    toSql(vector),
  ]);

async function measure(database) {
  const queries = Array.from({ length: QUERIES }, draw);
  const [exact, indexed] = [[], []];
  for (const vector of queries) exact.push(await timed(() => exactly(database, vector)));
  for (const vector of queries) indexed.push(await timed(() => nearestTo(database, MODEL, vector, 10)));
  const recalls = exact.map(({ result }, query) => {
    const found = indexed[query].result.map((hit) => hit.heading);
    return result.filter((row) => found.includes(row.heading)).length / 10;
  });
  const [slow, fast] = [exact, indexed].map((runs) => runs.map((run) => run.ms));
  for (const [name, times] of Object.entries({ exact: slow, indexed: fast }))
    console.log(
      `${name}: median ${percentile(times, 0.5).toFixed(1)} ms, p95 ${percentile(times, 0.95).toFixed(1)} ms`,
    );
  const ratio = percentile(slow, 0.5) / percentile(fast, 0.5);
  console.log(`recall@10: ${mean(recalls).toFixed(3)}, ${ratio.toFixed(0)} times faster`);
}

const { DATABASE_URL } = process.env;
if (!DATABASE_URL) throw new Error('Set DATABASE_URL to a PostgreSQL with pgvector.');
const logger = pino({ level: 'silent' });
const name = `signoff_bench_${process.pid}`;
const admin = await openPostgres(DATABASE_URL, logger);
await admin.query(`create database ${name}`);
try {
  const database = await openDatabase(new URL(`/${name}`, DATABASE_URL).href, '', logger);
  const { ms } = await timed(() => fill(database));
  console.log(
    `${PASSAGES} passages of ${DIMENSIONS} dimensions, stored and indexed in ${Math.round(ms / 1000)} s`,
  );
  await measure(database).finally(() => database.close());
} finally {
  await admin.query(`drop database ${name} with (force)`);
  await admin.close();
}
