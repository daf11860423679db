import { own } from '../../base/values.js';
import { childOf, nameOf, type Syntax } from './syntax.js';
import { IS, type Value } from './values.js';

type TypeTest = (value: Value) => boolean;

const NAMED: Record<string, TypeTest> = {
  ...IS,
  Any: (value) => value !== null,
  Null: IS.null,
  'years and months duration': (value) => IS.duration(value) && !!value.months,
  'days and time duration': (value) => IS.duration(value) && !value.months,
};

/** Compiles the type after `instance of`. An unknown type matches no value. */
export function compileType(type: Syntax): TypeTest {
  const node = childOf(type, 0);
  if (node.type === 'ListType') {
    const fits = orNull(childOf(node, 2));
    return (value) => IS.list(value) && value.every(fits);
  }
  if (node.type === 'ContextType') {
    const entries = childOf(node, 2).children.map((entry) => ({
      name: nameOf(childOf(entry, 0)),
      fits: orNull(childOf(entry, -1)),
    }));
    return (value) => IS.context(value) && entries.every(({ name, fits }) => fits(value.get(name)));
  }
  return own(NAMED, nameOf(node)) ?? (() => false);
}

/** Inside a list or a context, null fits every type. */
function orNull(type: Syntax): (value: Value | undefined) => boolean {
  const fits = compileType(type);
  return (value) => value === null || (value !== undefined && fits(value));
}
