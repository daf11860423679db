import { filterValues, mapValues, type Values } from '../base/values.js';
import type { Expression } from './expression.js';

/** The spellings that the fixed values of a mapping still carry, in the shape of its result. Undefined if none does. */
export function spellingsOf(mapping: Record<string, Expression>): Values | undefined {
  const found = filterValues(mapValues(mapping, spellingIn), (spelling) => spelling !== undefined);
  return Object.keys(found).length > 0 ? found : undefined;
}

function spellingIn(expression: Expression): unknown {
  if (expression.kind === 'map') return spellingsOf(expression.entries);
  if (expression.kind === 'list') return spellingsOf(Object.fromEntries(expression.items.entries()));
  return expression.kind === 'literal' ? expression.spelling : undefined;
}
