import type { Database, Sql } from './database.js';
import type { Cte } from './statements.js';

export const CHANNEL = 'signoff';

/** `rung` is false when the bell may merely have been missed, while the listening connection was down. */
type Hearer = (rung: boolean) => void;

/** Tells every replica, once the transaction commits, that something about a topic has changed. */
export async function notify(sql: Sql, topic: string): Promise<void> {
  await sql.query(`select pg_notify('${CHANNEL}', $1)`, [topic]);
}

/** `ring`, as a part that does nothing unless the part `after` has a row. */
export function notifyCte(after: string, topic: string): Cte {
  return {
    name: 'rung',
    text: `select pg_notify('${CHANNEL}', $1)::text from ${after}`,
    values: [topic],
    isReturned: true,
  };
}

/** This replica's ear for `ring`. A ring carries no data, so whoever hears one reads the database. */
export class Notifications {
  private readonly hearers = new Map<string, Set<Hearer>>();

  static async open(database: Database): Promise<Notifications> {
    const bell = new Notifications();
    await database.listen(CHANNEL, {
      notified: (topic) => bell.tell([topic], true),
      reconnected: () => bell.tell([...bell.hearers.keys()], false),
    });
    return bell;
  }

  /** Returns the way to stop hearing. */
  on(topic: string, hearer: Hearer): () => void {
    const hearers = this.hearers.get(topic) ?? new Set();
    this.hearers.set(topic, hearers.add(hearer));
    return () => {
      if (hearers.delete(hearer) && hearers.size === 0) this.hearers.delete(topic);
    };
  }

  private tell(topics: string[], rung: boolean): void {
    for (const hearer of topics.flatMap((topic) => [...(this.hearers.get(topic) ?? [])])) hearer(rung);
  }
}
