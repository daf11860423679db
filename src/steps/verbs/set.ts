import type { Values } from '../../base/values.js';
import { warnOfSpelling } from '../values.js';
import { type CompiledVerb, FLOW_KEYS, readMapping, type Verb, type VerbContext } from './verb.js';
export const setVerb: Verb<Values> = { keys: FLOW_KEYS, compile };

function compile(values: Values, context: VerbContext): CompiledVerb {
  warnOfSpelling(values, context.place.at('set'));
  const entries = readMapping(values, context.place.at('set'), context);
  return {
    node: { ...context.base, kind: 'set', value: { kind: 'map', entries } },
    returns: Object.keys(values),
  };
}
