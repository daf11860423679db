import { digest } from '../base/values.js';

/**
 * SQL that each connection parses and plans once. That suits a statement whose best plan is the same for any
 * values, and not a list with optional filters. The text holds no value, so there are only so many.
 */
export interface Statement {
  name: string;
  text: string;
  isLookup: boolean;
}

const statements = new Map<string, Statement>();

function statementOf(key: string, isLookup: boolean, textOf = (): string => key): Statement {
  let statement = statements.get(key);
  if (!statement) {
    statement = { name: digest(key).slice(0, 24), text: textOf(), isLookup };
    statements.set(key, statement);
  }
  return statement;
}

export function prepared(text: string): Statement {
  return statementOf(text, false);
}

/** A read by an index that waits for no lock, so that it can share a connection with others. */
export function lookup(text: string): Statement {
  return statementOf(text, true);
}

/** One query of a WITH clause. It numbers its own parameters from $1, and may read the parts before it. */
export interface Cte {
  name: string;
  text: string;
  values: unknown[];
  /** Its rows are wanted, as a list under its name. */
  isReturned?: boolean;
}

/** Makes one statement of several, which is atomic with no transaction and takes one round trip. */
export function combineCtes(parts: Cte[]): [Statement, unknown[]] {
  const textOf = (): string => {
    let offset = 0;
    const queries = parts.map(({ name, text, values }) => {
      const query = `${name} as (${text.replace(/\$(\d+)/g, (_, number) => `$${Number(number) + offset}`)})`;
      offset += values.length;
      return query;
    });
    const returned = parts.filter((part) => part.isReturned);
    return `with ${queries.join(',\n')}
      select ${returned.map(({ name }) => `(select json_agg(${name}) from ${name}) as ${name}`)}`;
  };
  const key = parts.map(({ text }) => text).join();
  return [statementOf(key, false, textOf), parts.flatMap(({ values }) => values)];
}
