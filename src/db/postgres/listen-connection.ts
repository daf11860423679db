import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { messageOf } from '../../base/errors.js';
import type { Listener, Sql } from '../database.js';

const NAME = 'signoff server';
const RECONNECT_MS = 500;
const PING_EVERY_MS = 1000;
/** A database that takes this long to answer a ping counts as unreachable. */
const UNRESPONSIVE_MS = 4000;

export interface HealthListener {
  lost(cause: string): void;
  /**
   * True when the database stops answering without closing the connection, as a frozen host does. False once it
   * answers.
   */
  unresponsive(isUnresponsive: boolean): void;
}

/**
 * The connection that runs LISTEN. It reconnects by itself, and pings the database to notice when it stops answering.
 */
export class ListenConnection {
  private client?: pg.Client;
  private isClosed = false;

  constructor(
    private readonly config: pg.ClientConfig,
    private readonly channel: string,
    private readonly listener: Listener,
    private readonly health: HealthListener,
  ) {}

  async open(): Promise<void> {
    void this.keepAlive(await this.connect());
  }

  async close(): Promise<void> {
    this.isClosed = true;
    if (this.client) await this.monitor(this.client.end()).catch(() => {});
  }

  private async connect(): Promise<pg.Client> {
    const client = new pg.Client({ ...this.config, application_name: NAME });
    this.client = client;
    client.on('notification', ({ payload }) => this.listener.notified(payload ?? '')).on('error', () => {});
    await this.monitor(
      client.connect().then(() => client.query(`listen ${client.escapeIdentifier(this.channel)}`)),
    );
    return client;
  }

  private async keepAlive(first: pg.Client): Promise<void> {
    let client: pg.Client | undefined = first;
    for (;;) {
      await sleep(client ? PING_EVERY_MS : RECONNECT_MS, undefined, { ref: false });
      if (this.isClosed) return;
      try {
        if (client) await this.monitor(client.query(';'));
        else {
          client = await this.connect();
          this.listener.reconnected();
        }
      } catch (error) {
        if (client && !this.isClosed) this.health.lost(messageOf(error));
        this.client?.connection.stream.destroy();
        client = undefined;
      }
    }
  }

  /**
   * Awaits `work`, and reports if it takes too long. It counts timer ticks and not elapsed time, so that a stall of
   * this process is not blamed on the database.
   */
  private async monitor(work: Promise<unknown>): Promise<void> {
    let ticks = 0;
    const ticker = setInterval(() => {
      if (++ticks * PING_EVERY_MS >= UNRESPONSIVE_MS) this.health.unresponsive(true);
    }, PING_EVERY_MS);
    try {
      await work;
    } finally {
      clearInterval(ticker);
      if (ticks * PING_EVERY_MS < UNRESPONSIVE_MS) this.health.unresponsive(false);
    }
  }
}

/** How many servers have this database open. Each has one connection that listens. */
export async function countServers(sql: Sql): Promise<number> {
  const text = 'select from pg_stat_activity where datname = current_database() and application_name = $1';
  return (await sql.query(text, [NAME])).length;
}
