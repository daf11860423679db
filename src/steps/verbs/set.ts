import type { Values } from '../../base/values.js';
import { warnOfSpelling } from '../values.js';
import type { Compiled, Compiling, Verb } from './verb.js';
import { FLOW_KEYS, readMapping } from './verb.js';
export const setVerb: Verb<Values> = { keys: FLOW_KEYS, compile };

function compile(values: Values, compiling: Compiling): Compiled {
  warnOfSpelling(values, compiling.place.at('set'));
  const entries = readMapping(values, compiling.place.at('set'), compiling);
  return {
    node: { ...compiling.base, kind: 'set', value: { kind: 'map', entries } },
    returns: Object.keys(values),
  };
}
