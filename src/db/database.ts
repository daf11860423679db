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
  /** Inside `work` use only `tx`: the embedded database has one connection, and would wait for itself. */
  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T>;
  listen(channel: string, listener: Listener): Promise<void>;
  close(): Promise<void>;
}

/** The database cannot be opened, for a reason that its operator can put right. */
export class StartError extends Error {}

/** Gives a driver's transaction an `afterCommit`. */
export async function withCommitActions<T>(
  transact: (work: (query: Sql['query']) => Promise<T>) => Promise<T>,
  work: (tx: Sql) => Promise<T>,
): Promise<T> {
  const actions: (() => void)[] = [];
  const result = await transact((query) => work({ query, afterCommit: (action) => actions.push(action) }));
  for (const action of actions) action();
  return result;
}

/** Serialises work across replicas until the transaction ends. */
export async function lockFor(tx: Sql, purpose: string): Promise<void> {
  await tx.query('select pg_advisory_xact_lock(hashtextextended($1, 0))', [`signoff.${purpose}`]);
}
