import type { LocalDoor } from './folder-lock.js';

/** Somewhere to run SQL: the database, or one transaction in it. int8 comes as a number, on both drivers. */
export interface Sql {
  /** Without parameters, the text may hold several statements. */
  query<Row = unknown>(text: string, parameters?: unknown[]): Promise<Row[]>;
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
  readonly local?: LocalDoor;
  /** Inside `work` use only `tx`: the embedded database has one connection, and would wait for itself. */
  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T>;
  listen(channel: string, listener: Listener): Promise<void>;
  close(): Promise<void>;
}

/** Runs `work` in a transaction on one connection. */
export async function transact<T>(query: Sql['query'], work: (tx: Sql) => Promise<T>): Promise<T> {
  const actions: (() => void)[] = [];
  await query('begin');
  try {
    const result = await work({ query, afterCommit: (action) => actions.push(action) });
    await query('commit');
    for (const action of actions) action();
    return result;
  } catch (error) {
    // If this fails the connection is gone, and the transaction with it.
    await query('rollback').catch(() => {});
    throw error;
  }
}

/** Serialises work across replicas until the transaction ends. */
export async function lockFor(tx: Sql, purpose: string): Promise<void> {
  await tx.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`signoff.${purpose}`]);
}

/** The row of a query that cannot fail to give one. */
export function onlyRow<Row>([row]: Row[]): Row {
  if (row === undefined) throw new Error('A row that must exist is missing.');
  return row;
}
