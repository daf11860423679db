import pg from 'pg';

/** Each lookup has an index, and a plan made while its table was small must go on using it. */
const SESSION = 'set plan_cache_mode = force_generic_plan; set enable_seqscan = off; set jit = off';

/**
 * The connection that lookups share. Those of one turn of the event loop are sent in one write, and none waits
 * for the answer to another. Waking a backend for each would cost more than the lookup does.
 */
export class Lookups {
  private connecting?: Promise<pg.Client>;
  private isCorked = false;

  constructor(private readonly config: pg.ClientConfig) {}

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
      .then(() => client.query(SESSION))
      .then(() => client);
    connecting.catch(forget);
    return connecting;
  }
}
