import type { Context } from '../../model/machine.js';
import type { RunInfo, Visit } from '../../model/state.js';
import {
  isUnsettled,
  mergeRecords,
  type WriteLocation,
  type WriteQuery,
  type WriteRecord,
} from './record.js';

// Reads and changes the records of a run's writes.

/** Identifies a visit among all the runs under one topmost run. */
export function visitKeyOf({ processInstanceId }: RunInfo, visit: Pick<Visit, 'id'>): string {
  return `${processInstanceId}:${visit.id}`;
}

/** The stored write records as one command sees them, including its own unsaved changes. */
export class Ledger {
  readonly changed = new Map<string, WriteRecord>();

  constructor(private readonly context: Context) {}

  save(record: WriteRecord): void {
    this.changed.set(record.key, mergeRecords(this.changed.get(record.key), record));
  }

  find(key: string): WriteRecord | undefined {
    return this.read({ by: 'key', key }).find((record) => record.key === key);
  }

  ofVisits(visitKeys: string[]): WriteRecord[] {
    const wanted = new Set(visitKeys);
    const found = visitKeys.length > 0 ? this.read({ by: 'visitKeys', visitKeys }) : [];
    return found.filter((record) => record.visitKeys.some((visitKey) => wanted.has(visitKey)));
  }

  unsettled(): WriteRecord[] {
    return this.read({ by: 'unsettled' }).filter(isUnsettled);
  }

  /** The completed writes of a step that the run has come back to, and that block a write with different input. */
  returnedAt(path: string): WriteRecord[] {
    return this.read({ by: 'returned', path }).filter(
      (record) => record.path === path && record.returned === 'open' && record.outcome === 'done',
    );
  }

  /**
   * The latest write at a location, and the writes of its step that the run has come back to, at the same items or
   * with this input `digest`. Oldest first.
   */
  at(location: WriteLocation, digest: string): WriteRecord[] {
    return this.read({ by: 'place', ...location, digest })
      .filter(({ path }) => path === location.path)
      .sort((a, b) => a.ordinal - b.ordinal);
  }

  private read(query: WriteQuery): WriteRecord[] {
    const records = new Map(this.context.writesOf(query).map((record) => [record.key, record]));
    for (const [key, record] of this.changed) records.set(key, mergeRecords(records.get(key), record));
    return [...records.values()];
  }
}

/** Stores the writes of one topmost run without a database, as `signoff test` does. */
export class WritesInMemory {
  private readonly records = new Map<string, WriteRecord>();

  save(writes: WriteRecord[]): void {
    for (const record of writes)
      this.records.set(record.key, mergeRecords(this.records.get(record.key), structuredClone(record)));
  }

  /** Oldest first. This is a valid answer to any `WriteQuery`. */
  all(): WriteRecord[] {
    return [...this.records.values()];
  }
}
