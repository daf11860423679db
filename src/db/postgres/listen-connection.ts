import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { messageOf } from '../../base/errors.js';
import type { Listener, Sql } from '../database.js';

const NAME = 'signoff server';
const RECONNECT_MS = 500;
const PING_EVERY_MS = 1000;
/** A database that takes this long over a ping is taken for gone. */
const SILENCE_MS = 4000;

export interface Watcher {
  lost(cause: string): void;
  /** The database has stopped answering with no word, as a frozen or cut-off host does, or that is over. */
  silent(isSilent: boolean): void;
}

/** The connection that listens. It reconnects by itself, and its pings are how a silent database is noticed. */
export class ListenConnection {
  private client?: pg.Client;
  private isClosed = false;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly channel: string,
    private readonly listener: Listener,
    private readonly watcher: Watcher,
  ) {}

  async open(): Promise<void> {
    void this.keepUp(await this.connect());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    if (this.client) await this.answered(this.client.end()).catch(() => {});
  }

  private async connect(): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, application_name: NAME });
    this.client = client;
    client.on('notification', ({ payload }) => this.listener.notified(payload ?? '')).on('error', () => {});
    await this.answered(
      client.connect().then(() => client.query(`listen ${client.escapeIdentifier(this.channel)}`)),
    );
    return client;
  }

  private async keepUp(first: pg.Client): Promise<void> {
    let client: pg.Client | undefined = first;
    for (;;) {
      await sleep(client ? PING_EVERY_MS : RECONNECT_MS, undefined, { ref: false });
      if (this.isClosed) return;
      try {
        if (client) await this.answered(client.query(';'));
        else {
          client = await this.connect();
          this.listener.reconnected();
        }
      } catch (error) {
        if (client && !this.isClosed) this.watcher.lost(messageOf(error));
        this.client?.connection.stream.destroy();
        client = undefined;
      }
    }
  }

  /** Time is counted in ticks, so that a stall of this process is not held against the database. */
  private async answered(work: Promise<unknown>): Promise<void> {
    let ticks = 0;
    const ticker = setInterval(() => {
      if (++ticks * PING_EVERY_MS >= SILENCE_MS) this.watcher.silent(true);
    }, PING_EVERY_MS);
    try {
      await work;
    } finally {
      clearInterval(ticker);
      if (ticks * PING_EVERY_MS < SILENCE_MS) this.watcher.silent(false);
    }
  }
}

/** How many servers have this database open. Each has one connection that listens. */
export async function countServers(sql: Sql): Promise<number> {
  const text = 'select from pg_stat_activity where datname = current_database() and application_name = $1';
  return (await sql.query(text, [NAME])).length;
}
