import type { NodeDefinition } from '../../engine/nodes/index.js';
import type { Expression } from '../../expressions/expression.js';
import { valueAt } from '../values.js';
import type { CompiledVerb, Verb, VerbContext } from './verb.js';

export interface Fail {
  errCode?: number | string;
  message: string;
}

export const failVerb: Verb<Fail> = { keys: [], compile };

function compile({ errCode = 1, message }: Fail, { base, place, reads }: VerbContext): CompiledVerb {
  const read = (value: unknown, key: string): Expression =>
    reads(valueAt(value, place.at('fail', key)), place.at('fail', key));
  if (errCode === 0) place.at('fail', 'errCode').error('An errCode of 0 means success. Give another.');
  const node: NodeDefinition = {
    ...base,
    kind: 'fail',
    errCode: read(errCode, 'errCode'),
    message: read(message, 'message'),
  };
  return { node, returns: [], cases: [] };
}
