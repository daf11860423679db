import type { ClockReading } from '../base/time.js';
import type { Fields } from '../schema/fields.js';

/** What an expression reads, found in its syntax tree. */
export interface Reads {
  names: string[];
  /** Names that it tests for absence (`empty x`, `x = null`), so that they may be unset. */
  guarded: string[];
  /** The names that cannot be a property of a filter's item, and so must exist. */
  free: string[];
  /** The segments of each path, such as `input.payee.iban`. */
  paths: [name: string, property: string, ...deeper: string[]][];
}

export interface EvaluationOptions extends ClockReading {
  /** Set for a condition, where a missing property or a comparison of unlike things must not pass as false. */
  strict: boolean;
  /** Set for YAML, whose names have types, and are null where a field was left out or a step skipped. */
  fields?: Fields;
  /** Set for a part of a text, where a number is given as its digits, however many they are. */
  inText?: boolean;
}
