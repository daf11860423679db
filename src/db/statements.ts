import { digest } from '../base/values.js';

/**
 * A prepared statement, which each connection parses and plans once. Without them an approval takes 4.7 ms of CPU
 * against 2.8 ms. Use one where the best plan is the same for any values, so not for a list with optional filters.
 * The text must contain no values, since every distinct text is kept.
 */
export interface Statement {
  name: string;
  text: string;
  isLookup: boolean;
}

const statements = new Map<string, Statement>();

function statementOf(text: string, isLookup: boolean): Statement {
  let statement = statements.get(text);
  if (!statement) {
    statement = { name: digest(text).slice(0, 24), text, isLookup };
    statements.set(text, statement);
  }
  return statement;
}

export function prepared(text: string): Statement {
  return statementOf(text, false);
}

/**
 * A prepared read that uses an index and takes no lock. On PostgreSQL these share one connection: see
 * postgres/lookup-connection.ts.
 */
export function lookup(text: string): Statement {
  return statementOf(text, true);
}

/** One query of a WITH clause. It numbers its own parameters from $1, and may read from the queries before it. */
export interface Cte {
  name: string;
  text: string;
  values: unknown[];
  /** Its rows are returned, as a JSON array in a column of its name. */
  isReturned?: boolean;
}

/** Combines queries into one statement, which is atomic without a transaction and takes one round trip. */
export function combineCtes(ctes: Cte[]): [Statement, unknown[]] {
  let offset = 0;
  const queries = ctes.map(({ name, text, values }) => {
    const query = `${name} as (${text.replace(/\$(\d+)/g, (_, number) => `$${Number(number) + offset}`)})`;
    offset += values.length;
    return query;
  });
  const columns = ctes
    .filter((cte) => cte.isReturned)
    .map(({ name }) => `(select json_agg(${name}) from ${name}) as ${name}`);
  return [prepared(`with ${queries.join(',\n')} select ${columns}`), ctes.flatMap(({ values }) => values)];
}
