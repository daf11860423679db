import { scheduleAt } from '../values.js';
import type { Compiled, Compiling, Verb } from './verb.js';
import { FLOW_KEYS } from './verb.js';
export const waitVerb: Verb<string> = { keys: [...FLOW_KEYS, 'timeout'], compile };

function compile(duration: string, { base, place, reads }: Compiling): Compiled {
  const schedule = reads(scheduleAt(duration, place.at('wait')), place.at('wait'));
  return { node: { ...base, kind: 'catch', trigger: { type: 'timer', schedule } }, returns: [] };
}
