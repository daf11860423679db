import type { Context } from '../machine.js';
import type { RunFacts, Visit } from '../state.js';
import { isUnsettled, merged, type Place, type WriteQuery, type WriteRecord } from './record.js';

export function holderOf({ processInstanceId }: RunFacts, visit: Pick<Visit, 'id'>): string {
  return `${processInstanceId}:${visit.id}`;
}

/** The stored writes as one command sees them, with its own changes laid over them. */
export class Ledger {
  readonly changed = new Map<string, WriteRecord>();

  constructor(private readonly context: Context) {}

  save(record: WriteRecord): void {
    this.changed.set(record.key, merged(this.changed.get(record.key), record));
  }

  find(key: string): WriteRecord | undefined {
    return this.read({ by: 'key', key }).find((record) => record.key === key);
  }

  heldBy(holders: string[]): WriteRecord[] {
    const wanted = new Set(holders);
    const found = holders.length > 0 ? this.read({ by: 'holders', holders }) : [];
    return found.filter((record) => record.holders.some((holder) => wanted.has(holder)));
  }

  unsettled(): WriteRecord[] {
    return this.read({ by: 'unsettled' }).filter(isUnsettled);
  }

  /** Oldest first. */
  at(place: Place, digest: string): WriteRecord[] {
    return this.read({ by: 'place', ...place, digest })
      .filter(({ path }) => path === place.path)
      .sort((a, b) => a.ordinal - b.ordinal);
  }

  private read(query: WriteQuery): WriteRecord[] {
    const records = new Map(this.context.writesOf(query).map((record) => [record.key, record]));
    for (const [key, record] of this.changed) records.set(key, merged(records.get(key), record));
    return [...records.values()];
  }
}
