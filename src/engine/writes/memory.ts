import { merged, type WriteRecord } from './record.js';

/** The writes of one topmost run, where there is no database. */
export class WritesInMemory {
  private readonly records = new Map<string, WriteRecord>();

  save(writes: WriteRecord[]): void {
    for (const record of writes)
      this.records.set(record.key, merged(this.records.get(record.key), structuredClone(record)));
  }

  /** Oldest first. It answers any query. */
  all(): WriteRecord[] {
    return [...this.records.values()];
  }
}
