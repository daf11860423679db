import { type Clock, systemClock } from '../base/clock.js';
import { StartError } from '../base/errors.js';
import { own } from '../base/values.js';
import { type Database, lockFor, type Sql } from '../db/database.js';
import type { JobQueue, QueueName } from '../db/jobs/job-queue.js';
import { deleteAllJobs, markAllBegun } from '../db/jobs/job-rows.js';
import { appliedMigrations, migrate } from '../db/migrations.js';
import { countServers } from '../db/postgres/listen-connection.js';
import { indexVectors } from '../knowledge/vectors.js';
import { readCarryOver } from './carry-over.js';
import { type Batch, type Header, JOBS, readBackup } from './format.js';
import { type Table, tablesOf } from './tables.js';

interface Options {
  force: boolean;
  holdsWrites: boolean;
  clock?: Clock;
}

/**
 * Replaces all data with a backup's, in one transaction. The tables are created as they were when it was taken and
 * then migrated, so a backup is upgraded just as a database is. Returns the number of runs whose writes are held.
 */
export function restoreBackup(
  database: Database,
  queue: JobQueue,
  path: string,
  { force, holdsWrites, clock = systemClock }: Options,
): Promise<number> {
  return database.transaction(async (tx) => {
    await lockFor(tx, 'migrate');
    const servers = await countServers(tx);
    if (servers > 0)
      throw new StartError(`This database is in use. Stop every server first (${servers} found).`);
    if (!force && (await holdsData(tx)))
      throw new StartError(
        'This database holds data. Restore into an empty one, or pass --force to replace it all.',
      );
    const carryOver = await readCarryOver(tx, clock);
    let tables: Table[] = [];
    for await (const part of readBackup(path)) {
      if (!('rows' in part)) tables = await makeTables(tx, part);
      else if (part.table === JOBS.table) await sendJobs(tx, queue, part);
      else await insertRows(tx, tables, part);
    }
    await migrate(tx);
    await carryOver();
    await indexVectors(tx);
    await tx.query(`analyze ${(await tablesOf(tx)).map(({ name }) => `signoff."${name}"`)}`);
    return holdsWrites ? holdWrites(tx, clock.now()) : 0;
  });
}

/** Data from a config folder does not count, since applying the folder again brings it back. */
async function holdsData(tx: Sql): Promise<boolean> {
  if ((await appliedMigrations(tx)) === 0) return false;
  const owned = ['users', 'processes', 'projects', 'documents'].map(
    (table) => `${table} where owner = 'api'`,
  );
  const tombstones = 'users where deleted_at is not null';
  const sources = ['runs', 'keys', 'files', `audit where key_id <> 'system'`, tombstones, ...owned];
  const anyRow = sources.map((source) => `exists (select from signoff.${source})`).join(' or ');
  return (await tx.query(`select 1 where ${anyRow}`)).length > 0;
}

async function makeTables(tx: Sql, { migrations, sequences }: Header): Promise<Table[]> {
  await tx.query('drop schema if exists signoff cascade');
  await deleteAllJobs(tx);
  await migrate(tx, migrations);
  // The backup has its own copy of the rows that a migration makes.
  await tx.query('delete from signoff.facts');
  await tx.query(`select setval(format('signoff.%I', key), value::bigint) from json_each_text($1)`, [
    JSON.stringify(sequences),
  ]);
  return tablesOf(tx);
}

async function insertRows(tx: Sql, tables: Table[], { table, columns, rows }: Batch): Promise<void> {
  const types = tables.find(({ name }) => name === table)?.types;
  // Column names go into the statement's text, so only those that the database has are accepted.
  if (!columns.every((column) => own(types, column)))
    throw new StartError('The backup has a table or column that Signoff never had. Nothing was changed.');
  const values = columns.map((column, index) => `(cells->>${index})::${own(types, column)}`);
  await tx.query(
    `insert into signoff."${table}" (${columns.map((column) => `"${column}"`)}) overriding system value
     select ${values} from jsonb_array_elements($1::text::jsonb) as cells`,
    [`[${rows}]`],
  );
}

async function sendJobs(tx: Sql, queue: JobQueue, { rows }: Batch): Promise<void> {
  const jobs = rows.map((row): [string, QueueName, string, string, string | null] => JSON.parse(row));
  for (const name of new Set(jobs.map(([, queueName]) => queueName))) {
    const ofQueue = jobs.filter(([, queueName]) => queueName === name);
    await queue.send(
      tx,
      name,
      ofQueue.map(([id, , data, at, key]) => ({
        id,
        data: JSON.parse(data),
        at: Number(at),
        key: key ?? undefined,
      })),
    );
  }
}

/**
 * A run that is unfinished in the backup may have continued after it was taken. So each write that the run comes to
 * is treated as an unknown outcome, and pending hooks as possibly called. Returns the number of such runs.
 */
async function holdWrites(tx: Sql, now: number): Promise<number> {
  await markAllBegun(tx, 'hooks');
  const text =
    'update signoff.runs set restored_at = $1 where ended_at is null and parent_id is null returning 1';
  return (await tx.query(text, [now])).length;
}
