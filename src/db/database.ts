import type { LocalEndpoint } from './embedded/folder-lock.js';
import type { Statement } from './statements.js';

/** Somewhere to run SQL: the database, or one transaction in it. int8 comes as a number, on both drivers. */
export interface Sql {
  readonly isTransaction: boolean;
  /** Without parameters, the text may hold several statements. */
  query<Row = unknown>(text: string | Statement, parameters?: unknown[]): Promise<Row[]>;
  /** Inside `work` use only `tx`: the embedded database has one connection, and would wait for itself. */
  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T>;
  /** Runs once what has been written so far is committed, and never if it is rolled back. */
  afterCommit(action: () => void): void;
}

export interface Listener {
  notified(payload: string): void;
  /** Notifications may have been missed. */
  reconnected(): void;
}

export interface Database extends Sql {
  readonly embedded: boolean;
  /** How other processes of this machine reach the one that holds an embedded database. */
  readonly local?: LocalEndpoint;
  listen(channel: string, listener: Listener): Promise<void>;
  /** Throws `unavailable` while the disk is known to be full. Reads may work all the same. */
  assertRoom(): Promise<void>;
  close(): Promise<void>;
}

/** Runs `work` in a transaction on one connection. */
export async function transact<T>(query: Sql['query'], work: (tx: Sql) => Promise<T>): Promise<T> {
  const actions: (() => void)[] = [];
  const tx: Sql = {
    isTransaction: true,
    query,
    transaction: (inner) => inner(tx),
    afterCommit: (action) => actions.push(action),
  };
  await query('begin');
  try {
    const result = await work(tx);
    await query('commit');
    for (const action of actions) action();
    return result;
  } catch (error) {
    // If this fails the connection is gone, and the transaction with it.
    await query('rollback').catch(() => {});
    throw error;
  }
}

/** Gives what `work` would, and rolls it back. */
export async function dryRun<T>(database: Database, work: (tx: Sql) => Promise<T>): Promise<T> {
  const results: T[] = [];
  await database
    .transaction(async (tx) => {
      results.push(await work(tx));
      throw new Error('It was only a rehearsal.');
    })
    .catch((error: unknown) => results.length > 0 || Promise.reject(error));
  return onlyRow(results);
}

/** What was read with no lock cannot be written from. Nothing has been written. */
export class StaleRead extends Error {}

/**
 * Most commands meet no other, and need only a read and one guarded write. One that does is done again in a
 * transaction, where it takes locks, so that none has to try a third time.
 */
export async function optimistically<T>(database: Sql, work: (sql: Sql) => Promise<T>): Promise<T> {
  try {
    return await work(database);
  } catch (error) {
    if (!(error instanceof StaleRead)) throw error;
    return database.transaction(work);
  }
}

/** Serialises work across replicas until the transaction ends. */
export async function lockFor(tx: Sql, purpose: string): Promise<void> {
  if (!tx.isTransaction) throw new StaleRead();
  await tx.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`signoff.${purpose}`]);
}

/** The row of a query that cannot fail to give one. */
export function onlyRow<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error('A row that must exist is missing.');
  return row;
}
