import { mapValues } from '../../base/values.js';
import type { Step } from '../step.js';
import { type CompiledVerb, DECISION_KEYS, type Verb, type VerbContext } from './verb.js';

export interface Branches {
  [name: string]: Step[];
}

export const parallelVerb: Verb<Branches> = { keys: DECISION_KEYS, compile };

function compile(lists: Branches, { base, place, branch }: VerbContext): CompiledVerb {
  const entries = Object.entries(lists).map(([name, steps]) =>
    branch(name, steps, place.at('parallel', name)),
  );
  const branches = mapValues(lists, (steps) => steps.map(({ id }) => id));
  return { node: { ...base, kind: 'scope', entries, branches }, returns: Object.keys(lists) };
}
