import type { Values } from '../../../base/values.js';

/** What an author can say of a call, on a step, a hook or a connection. */
export interface WriteKeys {
  /** It is treated as a read. */
  harmless?: boolean;
  /** The other system acts once for one `Idempotency-Key`. */
  idempotent?: boolean;
  /** More statuses by which the other system says that it did nothing. */
  failsWith?: number[];
  /** It is made again when the run comes back to it. */
  repeat?: boolean;
}

export function writeKeysOf({ harmless, idempotent, failsWith, repeat }: WriteKeys): WriteKeys {
  return { harmless, idempotent, failsWith, repeat };
}

/** Where a write is made, counted from the topmost run. It is the same each time that a run comes there. */
export interface WriteLocation {
  /** The steps that called its run, and then its own. */
  path: string;
  /** The indexes of the items around those steps. */
  items: string;
}

/** One write. It is kept beside the run and not in its history, since going back does not undo it. */
export interface WriteRecord extends WriteLocation {
  /** Its `Idempotency-Key`. */
  key: string;
  /** It is the first, second or later write at its place. */
  ordinal: number;
  activityId: string;
  activityName: string;
  operation: string;
  /** The digests of the items around its step, outermost first. Absent if they are not known. */
  itemDigests?: string[];
  /** Of its input. Empty if that is not known. */
  digest: string;
  /** The visit that it stands for, and those that called its run, as `holderOf` names them. */
  visitKeys: string[];
  ticket: number;
  /** One that is `sent` has been recorded as begun, and may be on its way. */
  outcome: 'sent' | 'unknown' | 'done' | 'not_done';
  /** An earlier attempt may have acted, so a later one that fails shows nothing. */
  inDoubt?: boolean;
  repeats?: boolean;
  /**
   * The run has come back to before it. While that is `open`, other input at its place is an incident. Once that has been
   * `passed`, it only answers the same input.
   */
  returned?: 'open' | 'passed';
  settledBy?: string;
  /** A record that is saved without these keeps those that it has. */
  input?: Values;
  result?: unknown;
}

/** The records of one topmost run that a step needs. Whoever answers may give more. */
export type WriteQuery =
  | { by: 'key'; key: string }
  | { by: 'visitKeys'; visitKeys: string[] }
  | { by: 'unsettled' }
  /** Those of one step, at any item, that the run has come back to. */
  | { by: 'returned'; path: string }
  /** The latest at a place, and those of its step that the run has come back to. */
  | ({ by: 'place'; digest: string } & WriteLocation);

/** A write that a visit has begun, until it is settled. */
export interface OpenWrite {
  record: WriteRecord;
  input: Values;
  idempotent: boolean;
  /** How many more attempts the step allows, and which one is due or out. */
  retry: number;
  attempt: number;
  /** While an attempt is out, the time until which its answer can come. */
  answerBy?: number;
}

export function isUnsettled({ outcome }: WriteRecord): boolean {
  return outcome === 'sent' || outcome === 'unknown';
}

/** What a record becomes when it is saved again. One that is known to be done stays done. */
export function mergeRecords(earlier: WriteRecord | undefined, later: WriteRecord): WriteRecord {
  return {
    ...later,
    input: later.input ?? earlier?.input,
    result: later.result ?? earlier?.result,
    outcome: earlier?.outcome === 'done' ? 'done' : later.outcome,
  };
}
