import pg from 'pg';

/** Each lookup has an index, and a plan made while its table was small must go on using it. */
const PLANS = 'set plan_cache_mode = force_generic_plan; set enable_seqscan = off';

/**
 * The connection that lookups share. Those of one turn of the event loop are sent in one write, and none waits
 * for the answer to another. Waking a backend for each would cost more than the lookup does.
 */
export class Lookups {
  private connecting?: Promise<pg.Client>;
  private isCorked = false;

  /** `session` is the SQL that sets up any connection. */
  constructor(
    private readonly config: pg.ClientConfig,
    private readonly session: string,
  ) {}

  async query(query: pg.QueryConfig): Promise<pg.QueryResult> {
    this.connecting ??= this.connect();
    const client = await this.connecting;
    if (!this.isCorked) {
      const { stream } = client.connection;
      this.isCorked = true;
      stream.cork();
      setImmediate(() => {
        this.isCorked = false;
        stream.uncork();
      });
    }
    return client.query(query);
  }

  /** The next lookup connects anew, and so finds the database where it now is. */
  drop(): void {
    this.connecting?.then((client) => client.connection.stream.destroy()).catch(() => {});
  }

  async close(): Promise<void> {
    await this.connecting?.then((client) => client.end()).catch(() => {});
    this.connecting = Promise.reject(new Error('The database is closed.'));
    this.connecting.catch(() => {});
  }

  private connect(): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, pipeline: true });
    const forget = (): void => {
      if (this.connecting === connecting) this.connecting = undefined;
      client.connection.stream.destroy();
    };
    const connecting = client
      .on('error', forget)
      .connect()
      .then(() => client.query(`${this.session}; ${PLANS}`))
      .then(() => client);
    connecting.catch(forget);
    return connecting;
  }
}
