import { distance } from 'fastest-levenshtein';

const LONGEST_QUOTE = 80;
const LONGEST_LIST = 20;

/** Formats a value for a message. It is quoted, and shortened so that a huge input does not make a huge error. */
export function quote(value: unknown): string {
  return cut(JSON.stringify(value) ?? 'nothing', LONGEST_QUOTE);
}

export function quoteAll(values: readonly unknown[]): string {
  const shown = values.slice(0, LONGEST_LIST).map(quote).join(', ');
  return values.length > LONGEST_LIST ? `${shown} and ${values.length - LONGEST_LIST} more` : shown;
}

/** Returns " Did you mean …?" if a valid name is close to the unknown one, and otherwise an empty string. */
export function nearest(name: string, valid: readonly string[]): string {
  const typed = name.slice(0, LONGEST_QUOTE).toLowerCase();
  const [best] = valid
    .map((candidate) => ({ candidate, edits: distance(typed, candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(2, typed.length / 3) ? ` Did you mean ${quote(best.candidate)}?` : '';
}

/** Like `nearest`, but lists the valid names if none is close. */
export function suggest(name: string, valid: readonly string[]): string {
  return nearest(name, valid) || (valid.length > 0 ? ` Known: ${quoteAll(valid)}.` : '');
}

/** At most `length` characters, ending in an ellipsis if there were more. */
export function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

/** Says who refused, where and why, as the words that follow "refused". Without `by`, the task closed undecided. */
export function describeRefusal(refusal: { activityId: string; by?: string; comment?: string }): string {
  const { activityId, by, comment } = refusal;
  if (by === undefined) return `at ${activityId}, which closed with no decision`;
  return `by ${by} at ${activityId}${comment ? `: ${comment.replace(/[\t\r\n]+/g, ' ')}` : ''}`;
}
