import type { Case, CompiledVerb, Verb, VerbContext } from './verb.js';

export type Cases = Omit<Case, 'place'>[];

export const switchVerb: Verb<Cases> = { keys: [], compile };

function compile(given: Cases, context: VerbContext): CompiledVerb {
  const place = context.place.at('switch');
  const fallback = given.findIndex(({ when }) => when === undefined);
  if (fallback < 0) place.error('A switch needs a default: a last case with next and no when.');
  else if (fallback < given.length - 1)
    place.at(fallback + 1).error('This case comes after the default, and would never be taken.');
  return {
    node: { ...context.base, kind: 'gateway', split: 'exclusive' },
    returns: ['next'],
    cases: given.map((one, index) => ({ ...one, place: place.at(index) })),
  };
}
