import pg from 'pg';

/**
 * Every lookup has an index. These settings make it use that index, even if it was planned while the table was small.
 */
const PLANS = 'set plan_cache_mode = force_generic_plan; set enable_seqscan = off';

/**
 * One pipelined connection for all `lookup` statements. Those of one turn of the event loop go out in one write, and
 * none waits for another's answer. Waking a pooled backend for each costs more than the lookup itself: with 16
 * clients, an approval then takes 2.8 ms of CPU against 2.0 ms, and an entrypoint 3.8 ms against 3.0 ms.
 */
export class LookupConnection {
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

  /** Closes the connection. The next lookup reconnects, and so follows a failover. */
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
