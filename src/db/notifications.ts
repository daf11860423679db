import type { Database, Sql } from './database.js';
import type { Cte } from './statements.js';

export const CHANNEL = 'signoff';

/** `isNotified` is false after a reconnect, when a notification may or may not have been missed. */
type Subscriber = (isNotified: boolean) => void;

/** Tells every replica, once the transaction commits, that something about a topic has changed. */
export async function notify(sql: Sql, topic: string): Promise<void> {
  await sql.query(`select pg_notify('${CHANNEL}', $1)`, [topic]);
}

/** `notify`, as part of a larger statement. It does nothing unless the query named `after` returns a row. */
export function notifyCte(after: string, topic: string): Cte {
  return {
    name: 'notified',
    text: `select pg_notify('${CHANNEL}', $1)::text from ${after}`,
    values: [topic],
    isReturned: true,
  };
}

/** Receives PostgreSQL notifications. They carry only a topic, so a subscriber rereads what it cares about. */
export class Notifications {
  private readonly subscribers = new Map<string, Set<Subscriber>>();

  static async open(database: Database): Promise<Notifications> {
    const notifications = new Notifications();
    await database.listen(CHANNEL, {
      notified: (topic) => notifications.dispatch([topic], true),
      reconnected: () => notifications.dispatch([...notifications.subscribers.keys()], false),
    });
    return notifications;
  }

  /** Returns a function that unsubscribes. */
  on(topic: string, subscriber: Subscriber): () => void {
    const subscribers = this.subscribers.get(topic) ?? new Set();
    this.subscribers.set(topic, subscribers.add(subscriber));
    return () => {
      if (subscribers.delete(subscriber) && subscribers.size === 0) this.subscribers.delete(topic);
    };
  }

  private dispatch(topics: string[], isNotified: boolean): void {
    for (const subscriber of topics.flatMap((topic) => [...(this.subscribers.get(topic) ?? [])]))
      subscriber(isNotified);
  }
}
