import { SignoffError } from '../../base/errors.js';
import { quote } from '../../base/wording.js';
import type { Decision } from '../graph.js';

const SPELLINGS: Record<Decision, string[]> = {
  agreed: ['true', 'agreed', '1'],
  refused: ['false', 'refused', '-1'],
};

/** A variable that is named like the decision must say the same. */
export function assertAgrees(name: string, value: unknown, decision: Decision): void {
  if (value === undefined || value === null || SPELLINGS[decision].includes(String(value).toLowerCase()))
    return;
  throw new SignoffError(
    'invalid_arguments',
    `variables.${name} is ${quote(value)}, but the decision is ${quote(decision)}. ` +
      `Give the decision in approvalStatus ("agreed" or "refused"), and leave variables.${name} out.`,
  );
}
