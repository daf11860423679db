import { order } from '../comparison.js';
import type { Environment } from '../environment.js';
import { DateTime } from '../temporal.js';
import { IS, Range, type Value } from '../values.js';
import { any, type Functions, type Signature, signature } from './signature.js';

/** An end of a range. `nudge` says on which side of `value` an open end lies. An unbounded end has a null value. */
interface End {
  value: Value;
  nudge: number;
}

/**
 * How the ends of two ranges compare. For example, `endToStart` is negative if the first ends before the second starts.
 */
type EndOrder = Record<'starts' | 'ends' | 'endToStart' | 'startToEnd', number>;

/**
 * A single value counts as a range of one point. A date counts as its midnight, so it compares with a date and time.
 */
function endsOf(given: Value): [start: End, end: End] {
  const { start, end, hasStart, hasEnd } = IS.range(given) ? given : new Range(given, given, true, true);
  const endAt = (value: Value, isClosed: boolean, inwards: number): End => {
    if (value === null) return { value, nudge: -inwards };
    return { value: IS.date(value) ? DateTime.of(value) : value, nudge: isClosed ? 0 : inwards };
  };
  return [endAt(start, hasStart, 1), endAt(end, hasEnd, -1)];
}

/** NaN if the two cannot be compared. */
function compare(a: End, b: End, environment: Environment): number {
  if (a.value === null || b.value === null)
    return (a.value === null ? a.nudge : 0) - (b.value === null ? b.nudge : 0);
  const sign = order(a.value, b.value, environment) ?? Number.NaN;
  return sign === 0 ? a.nudge - b.nudge : sign;
}

/** The names that DMN gives the two parameters, which depend on what is passed. */
const NAMES = [
  ['range1', 'range2'],
  ['point1', 'point2'],
  ['range', 'point'],
  ['point', 'range'],
  ['range', 'value'],
  ['a', 'b'],
] as const;

function relation(holds: (ordered: EndOrder) => boolean, isReversed = false): Signature[] {
  const relate = (first: Value, second: Value, environment: Environment): Value => {
    if (first === null || second === null) return null;
    const [[start, end], [otherStart, otherEnd]] = isReversed
      ? [endsOf(second), endsOf(first)]
      : [endsOf(first), endsOf(second)];
    const ordered = {
      starts: compare(start, otherStart, environment),
      ends: compare(end, otherEnd, environment),
      endToStart: compare(end, otherStart, environment),
      startToEnd: compare(start, otherEnd, environment),
    };
    return Object.values(ordered).some(Number.isNaN) ? null : holds(ordered);
  };
  return NAMES.map(([first, second]) => signature([any(first), any(second)], relate));
}

/** A relation, and the same one with its arguments exchanged. */
function pair(name: string, reverse: string, holds: (ordered: EndOrder) => boolean): Functions {
  return { [name]: relation(holds), [reverse]: relation(holds, true) };
}

export const RANGE_FUNCTIONS: Functions = {
  ...pair('before', 'after', (ordered) => ordered.endToStart < 0),
  ...pair('meets', 'met by', (ordered) => ordered.endToStart === 0),
  ...pair(
    'overlaps before',
    'overlaps after',
    (ordered) => ordered.starts < 0 && ordered.endToStart >= 0 && ordered.ends <= 0,
  ),
  ...pair('during', 'includes', (ordered) => ordered.starts >= 0 && ordered.ends <= 0),
  ...pair('starts', 'started by', (ordered) => ordered.starts === 0 && ordered.ends <= 0),
  ...pair('finishes', 'finished by', (ordered) => ordered.ends === 0 && ordered.starts >= 0),
  overlaps: relation((ordered) => ordered.endToStart >= 0 && ordered.startToEnd <= 0),
  coincides: relation((ordered) => ordered.starts === 0 && ordered.ends === 0),
};
