import { Readable, type Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { type Clock, systemClock } from '../base/clock.js';
import { StartError } from '../base/errors.js';
import { VERSION } from '../base/package.js';
import { type Database, onlyRow, type Sql } from '../db/database.js';
import { PENDING_JOBS } from '../db/jobs/job-rows.js';
import { appliedMigrations } from '../db/migrations.js';
import { BACKUP_FORMAT, type Header, JOBS, type Section, withTrailer } from './format.js';
import { tablesOf } from './tables.js';

const FETCH_CHARACTERS = 2_000_000;
const MAX_ROWS = 200;

/** Writes a backup from one snapshot of the database. It only reads, so it also works on an older release's tables. */
export function dump(database: Database, output: Writable, clock: Clock = systemClock): Promise<void> {
  return database.transaction(async (tx) => {
    await tx.query(
      `set transaction isolation level repeatable read, read only;
       set local datestyle = 'ISO'; set local timezone = 'UTC'; set local bytea_output = 'hex'`,
    );
    const lines = Readable.from(withTrailer(contents(tx, clock)), { objectMode: false });
    // The transaction must not end while a fetch is under way.
    const closed = new Promise((resolve) => lines.once('close', resolve));
    await pipeline(lines, createGzip({ level: 1 }), output).finally(() => closed);
  });
}

async function* contents(tx: Sql, clock: Clock): AsyncGenerator<string> {
  const migrations = await appliedMigrations(tx);
  if (migrations === 0) throw new StartError('This database holds no data of Signoff.');
  const { sequences } = onlyRow(
    await tx.query<Pick<Header, 'sequences'>>(
      `select coalesce(json_object_agg(sequencename, last_value), '{}') as sequences
       from pg_sequences where schemaname = 'signoff' and last_value is not null`,
    ),
  );
  const createdAt = new Date(clock.now()).toISOString();
  const header: Header = { signoffBackup: BACKUP_FORMAT, release: VERSION, createdAt, migrations, sequences };
  yield `${JSON.stringify(header)}\n`;
  for (const { name, types } of await tablesOf(tx))
    yield* section(tx, { table: name, columns: Object.keys(types) }, `signoff."${name}"`);
  yield* section(
    tx,
    JOBS,
    `(select id, name as queue, data, (extract(epoch from start_after) * 1000)::bigint as at, singleton_key as key
      from ${PENDING_JOBS} j) jobs`,
  );
}

async function* section(tx: Sql, head: Section, source: string): AsyncGenerator<string> {
  yield `${JSON.stringify(head)}\n`;
  const values = head.columns.map((column) => `"${column}"::text`);
  await tx.query(
    `declare dumped no scroll cursor for select to_json(array[${values}])::text as line from ${source}`,
  );
  // A row may be a whole document, so the size of each fetch is estimated from the rows of the last.
  for (let count = 1; ; ) {
    const rows = await tx.query<{ line: string }>(`fetch ${count} from dumped`);
    if (rows.length === 0) break;
    const text = rows.map(({ line }) => `${line}\n`).join('');
    yield text;
    count = Math.min(2 * count, MAX_ROWS, Math.ceil((count * FETCH_CHARACTERS) / text.length));
  }
  await tx.query('close dumped');
}
