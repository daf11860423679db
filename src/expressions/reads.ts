/** What an expression reads, found in its syntax tree. */
export interface Reads {
  names: string[];
  /** Names that it tests for absence (`empty x`, `x = null`), so that they may be unset. */
  guarded: string[];
  /** The first two segments of each path, such as `input.days`. */
  paths: [name: string, property: string][];
}

export interface EvaluationOptions {
  now: number;
  /** Set for a condition, where a missing property or a comparison of unlike things must not pass as false. */
  strict: boolean;
}
