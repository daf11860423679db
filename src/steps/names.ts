import type { Place } from '../base/problems.js';
import { own } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import { type Expression, readsOf } from '../expressions/expression.js';

/** The names that an expression may read, each with its properties where those are known. */
export type Known = Record<string, string[] | undefined>;

/** `later` are steps that exist, but cannot have run by then. */
export function checkNames(expression: Expression, known: Known, place: Place, later: string[] = []): void {
  if (expression.kind === 'map') {
    for (const [key, entry] of Object.entries(expression.entries))
      checkNames(entry, known, place.at(key), later);
    return;
  }
  if (expression.kind === 'literal') {
    const [path, name = '', property = ''] = String(expression.value).match(/^(\w+)\.(\w+)[\w.]*$/) ?? [];
    if (own(known, name)?.includes(property))
      place.warn(`${quote(path)} is taken as text. For its value, write "= ${path}".`);
  }
  const { free, paths } = readsOf(expression);
  for (const name of free.filter((read) => !Object.hasOwn(known, read))) {
    if (later.includes(name)) place.error(`The step ${quote(name)} cannot have run before this is read.`);
    else if (known.input?.includes(name))
      place.error(`The name ${quote(name)} is unknown here. Write input.${name}.`);
    else place.error(`The name ${quote(name)} is unknown here.${suggest(name, Object.keys(known))}`);
  }
  for (const [name, property] of paths) {
    const properties = own(known, name);
    if (properties && !properties.includes(property)) {
      place.error(`${name} has no ${quote(property)}.${suggest(property, properties)}`);
    }
  }
}
