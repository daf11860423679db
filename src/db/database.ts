import type { LocalEndpoint } from './embedded/folder-lock.js';
import type { Statement } from './statements.js';

/** The database, or one transaction in it. Both drivers return int8 as a number. */
export interface Sql {
  readonly isTransaction: boolean;
  /** Without parameters, the text may hold several statements. */
  query<Row = unknown>(text: string | Statement, parameters?: unknown[]): Promise<Row[]>;
  /** Inside `work` use only `tx`: the embedded database has one connection, and would wait for itself. */
  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T>;
  /** Runs `action` after the commit, and not at all after a rollback. Outside a transaction it runs at once. */
  afterCommit(action: () => void): void;
}

export interface Listener {
  notified(payload: string): void;
  /** The connection was down, so notifications may have been missed. */
  reconnected(): void;
}

export interface Database extends Sql {
  readonly embedded: boolean;
  /** For the embedded database: how other processes on this machine reach the one that has it open. */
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

/** Runs `work` in a transaction that is then rolled back, and returns its result. */
export async function dryRun<T>(database: Database, work: (tx: Sql) => Promise<T>): Promise<T> {
  const results: T[] = [];
  await database
    .transaction(async (tx) => {
      results.push(await work(tx));
      throw new Error('A dry run is rolled back.');
    })
    .catch((error: unknown) => results.length > 0 || Promise.reject(error));
  return onlyRow(results);
}

/** A write was refused, because it relied on a read without a lock. Nothing has been written. */
export class StaleRead extends Error {}

/**
 * Runs `work` without a transaction. If it throws `StaleRead`, runs it again in one, where it takes locks and so
 * cannot conflict again. Conflicts are rare, and always using a transaction costs an approval 5.3 ms of CPU against
 * 3.2 ms.
 */
export async function optimistically<T>(database: Sql, work: (sql: Sql) => Promise<T>): Promise<T> {
  try {
    return await work(database);
  } catch (error) {
    if (!(error instanceof StaleRead)) throw error;
    return database.transaction(work);
  }
}

/**
 * Takes a lock across all replicas until the transaction ends. Outside one it throws `StaleRead`, so that
 * `optimistically` starts one.
 */
export async function lockFor(tx: Sql, purpose: string): Promise<void> {
  if (!tx.isTransaction) throw new StaleRead();
  await tx.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`signoff.${purpose}`]);
}

/** The row of a query that always returns one. */
export function onlyRow<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error('A row that must exist is missing.');
  return row;
}
