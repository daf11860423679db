import { scheduleAt } from '../values.js';
import { type CompiledVerb, FLOW_KEYS, type Verb, type VerbContext } from './verb.js';
export const waitVerb: Verb<string> = { keys: [...FLOW_KEYS, 'timeout'], compile };

function compile(duration: string, { base, place, reads }: VerbContext): CompiledVerb {
  const schedule = reads(scheduleAt(duration, place.at('wait')), place.at('wait'));
  return { node: { ...base, kind: 'catch', trigger: { type: 'timer', schedule } }, returns: [] };
}
