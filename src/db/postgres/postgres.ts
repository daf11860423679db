import { Socket } from 'node:net';
import pg from 'pg';
import type { Logger } from 'pino';
import { messageOf, SignoffError, StartError } from '../../base/errors.js';
import { type Database, dryRun, type Listener, type Sql, transact } from '../database.js';
import { diskFull, isDiskFull, WriteProbe } from '../disk-space.js';
import type { Statement } from '../statements.js';
import { connectionUrl } from './connection-url.js';
import { ListenConnection } from './listen-connection.js';
import { LookupConnection } from './lookup-connection.js';

/**
 * The SQLSTATEs of an outage: a lost or refused connection, a shutdown, no disk or memory, or a primary turned
 * standby.
 */
const OUTAGE = /^(08|57P|25006|28|3D|53|55000)/;

/** Needs about a megabyte of new pages, which the rollback frees at once. */
const TRIAL_WRITE = `create unlogged table signoff.space_probe as select repeat('x', 1000) from generate_series(1, 1000)`;

/**
 * Without keepalives, PostgreSQL would keep a dead replica's locks for two hours. No query here is long enough to
 * gain from JIT.
 */
const SESSION_SETTINGS =
  'set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3; set jit = off';

/** Opening a connection costs the database as much as a dozen commands, so idle ones outlast a pause between bursts. */
const IDLE_MS = 120_000;

export async function openPostgres(setting: string, logger: Logger): Promise<Database> {
  const database = new Postgres(connectionUrl(setting), logger);
  await database.query('select 1').catch(async (error: unknown) => {
    await database.close();
    throw new StartError(`Cannot connect to PostgreSQL: ${messageOf(Object(error).cause ?? error)}`);
  });
  return database;
}

class Postgres implements Database {
  readonly embedded = false;
  readonly isTransaction = false;
  private readonly lookups: LookupConnection;
  private readonly config: pg.ClientConfig;
  private readonly pool: pg.Pool;
  private readonly sockets = new Set<Socket>();
  private readonly listenConnections: ListenConnection[] = [];
  private readonly space = new WriteProbe(() => dryRun(this, (tx) => tx.query(TRIAL_WRITE)));
  private isUnresponsive = false;

  constructor(
    connectionString: string,
    private readonly logger: Logger,
  ) {
    const types = new pg.TypeOverrides();
    types.setTypeParser(pg.types.builtins.INT8, Number);
    const stream = (): Socket => this.newSocket();
    this.config = {
      connectionString,
      types,
      stream,
      connectionTimeoutMillis: 10_000,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
    };
    this.pool = new pg.Pool({
      ...this.config,
      idleTimeoutMillis: IDLE_MS,
      onConnect: (client) => client.query(SESSION_SETTINGS),
    });
    this.lookups = new LookupConnection(this.config, SESSION_SETTINGS);
    // The pool listens only to idle clients, and an error with no listener would end the process.
    this.pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  async query<Row>(text: string | Statement, values?: unknown[]): Promise<Row[]> {
    if (typeof text !== 'string' && text.isLookup && !this.isUnresponsive) {
      try {
        return (await this.lookups.query(configOf(text, values))).rows;
      } catch (error) {
        if (isQueryError(error)) throw error;
        // The shared connection may have failed in an outage that is now over. A read is safe to retry on the pool.
        if (error instanceof pg.DatabaseError) this.lookups.drop();
      }
    }
    return this.withClient((query) => query<Row>(text, values));
  }

  afterCommit(action: () => void): void {
    action();
  }

  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T> {
    return this.withClient((query) => transact(query, work));
  }

  async listen(channel: string, listener: Listener): Promise<void> {
    const connection = new ListenConnection(this.config, channel, listener, {
      lost: (cause) => {
        this.logger.warn({ cause }, 'the connection to the database was lost');
        this.lookups.drop();
      },
      unresponsive: (isUnresponsive) => {
        this.isUnresponsive = isUnresponsive;
        // A query on one of these sockets would otherwise wait until TCP gives up, which takes many minutes.
        if (isUnresponsive)
          for (const socket of this.sockets) socket.destroy(new Error('The database is silent.'));
      },
    });
    this.listenConnections.push(connection);
    await connection.open();
  }

  async assertRoom(): Promise<void> {
    if (!(await this.space.hasRoom())) throw diskFull();
  }

  async close(): Promise<void> {
    await Promise.all([
      this.pool.end(),
      this.lookups.close(),
      ...this.listenConnections.map((connection) => connection.close()),
    ]);
  }

  private async withClient<T>(work: (query: Sql['query']) => Promise<T>): Promise<T> {
    if (this.isUnresponsive) unreachable(undefined);
    const client = await this.pool.connect().catch((error: unknown) => this.fail(error));
    let isBroken = false;
    try {
      return await work(async (text, parameters) => {
        const results = await client.query(configOf(text, parameters)).catch((error: unknown) => {
          if (isQueryError(error)) throw error;
          isBroken = true;
          return this.fail(error);
        });
        return [results].flat().flatMap((result) => result.rows);
      });
    } finally {
      client.release(isBroken);
    }
  }

  private fail(cause: unknown): never {
    if (!isDiskFull(cause)) unreachable(cause);
    this.space.noteFailure();
    throw diskFull(cause);
  }

  private newSocket(): Socket {
    const socket = new Socket();
    this.sockets.add(socket);
    return socket.once('close', () => this.sockets.delete(socket));
  }
}

function configOf(statement: string | Statement, values?: unknown[]): pg.QueryConfig {
  return typeof statement === 'string'
    ? { text: statement, values }
    : { name: statement.name, text: statement.text, values };
}

/** The database works, and has rejected this query. */
function isQueryError(error: unknown): error is pg.DatabaseError {
  return error instanceof pg.DatabaseError && !OUTAGE.test(error.code ?? '') && !isDiskFull(error);
}

function unreachable(cause: unknown): never {
  const message =
    'The database cannot be reached. Try again shortly; with the same requestId a write acts once.';
  throw Object.assign(new SignoffError('unavailable', message), { cause });
}
