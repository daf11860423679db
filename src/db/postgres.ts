import pg from 'pg';
import type { Logger } from 'pino';
import { messageOf, SignoffError, StartError } from '../base/errors.js';
import { own } from '../base/values.js';
import { type Database, type Listener, type Sql, transact } from './database.js';

const RECONNECT_MS = 500;
const SSL_MODES: Record<string, string> = {
  disable: 'disable',
  require: 'no-verify',
  verifyca: 'verify-full',
  verifyfull: 'verify-full',
};

/** A URL as it is, or the `Host=…;Port=…` form of .NET as a URL. */
export function connectionUrl(text: string): string {
  if (/^postgres(ql)?:\/\//i.test(text)) return text;
  const pairs = [...text.matchAll(/([^=;]+)=\s*(?:"([^"]*)"|'([^']*)'|([^;]*))/g)];
  const read = (names: RegExp): string | undefined => {
    const pair = pairs.find(([, key = '']) => names.test(key.replaceAll(' ', '')));
    return pair && (pair[2] ?? pair[3] ?? pair[4]?.trim());
  };
  const host = read(/^(host|server)$/i);
  if (!host) throw new StartError('The database setting is neither a postgres:// URL nor Host=…;Database=….');
  const url = new URL(`postgres:///${encodeURIComponent(read(/^(database|db)$/i) ?? '')}`);
  const sslmode = own(SSL_MODES, read(/^sslmode$/i)?.toLowerCase() ?? '');
  const settings = {
    host,
    port: read(/^port$/i),
    user: read(/^(username|userid|user|uid)$/i),
    password: read(/^(password|pwd)$/i),
    sslmode,
  };
  for (const [name, value] of Object.entries(settings)) {
    if (value) url.searchParams.set(name, value);
  }
  return url.href;
}

export async function openPostgres(setting: string, logger: Logger): Promise<Database> {
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  const config = {
    connectionString: connectionUrl(setting),
    types,
    connectionTimeoutMillis: 10_000,
    keepAlive: true,
  };
  const database = new Postgres(config, logger);
  await database.query('select 1').catch(async (error: unknown) => {
    await database.close();
    throw new StartError(`Cannot connect to PostgreSQL: ${messageOf(Object(error).cause ?? error)}`);
  });
  return database;
}

class Postgres implements Database {
  readonly embedded = false;
  private readonly pool: pg.Pool;
  private readonly listening = new Set<pg.Client>();
  private closed = false;

  constructor(
    private readonly config: pg.PoolConfig,
    private readonly logger: Logger,
  ) {
    this.pool = new pg.Pool(config);
    const lost = (error: Error): void =>
      logger.warn({ cause: error.message }, 'a database connection was lost');
    // The pool listens only to idle clients, and an error with no listener would end the process.
    this.pool.on('error', () => {}).on('connect', (client) => client.on('error', lost));
  }

  query<Row>(text: string, parameters?: unknown[]): Promise<Row[]> {
    return this.withClient((query) => query<Row>(text, parameters));
  }

  afterCommit(action: () => void): void {
    action();
  }

  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T> {
    return this.withClient((query) => transact(query, work));
  }

  private async withClient<T>(work: (query: Sql['query']) => Promise<T>): Promise<T> {
    const client = await this.pool.connect().catch(unreachable);
    try {
      return await work(async (text, parameters) => {
        const results = await client.query(text, parameters).catch((error: unknown) => {
          const isRefusal = error instanceof pg.DatabaseError && !/^(08|57P)/.test(error.code ?? '');
          return isRefusal ? Promise.reject(error) : unreachable(error);
        });
        return [results].flat().flatMap((result) => result.rows);
      });
    } finally {
      client.release();
    }
  }

  async listen(channel: string, listener: Listener): Promise<void> {
    const connect = async (): Promise<void> => {
      const client = new pg.Client(this.config);
      this.listening.add(client);
      client.on('notification', ({ payload }) => listener.notified(payload ?? ''));
      client.on('error', (error) =>
        this.logger.warn({ cause: error.message }, 'the listening connection was lost'),
      );
      client.once('end', () => {
        this.listening.delete(client);
        setTimeout(() => this.closed || connect().then(listener.reconnected, () => {}), RECONNECT_MS).unref();
      });
      await client.connect();
      await client.query(`listen ${client.escapeIdentifier(channel)}`);
    };
    await connect();
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.pool.end(), ...[...this.listening].map((client) => client.end())]);
  }
}

function unreachable(cause: unknown): never {
  const message =
    'The database cannot be reached. Try again shortly; with the same requestId a write acts once.';
  throw Object.assign(new SignoffError('unavailable', message), { cause });
}
