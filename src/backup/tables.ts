import type { Sql } from '../db/database.js';

export interface Table {
  name: string;
  /** Each column's type, by its name, in order. */
  types: Record<string, string>;
  /** The tables that it refers to. */
  needs: string[];
}

/**
 * Reads the tables from the catalog, so that a new one is backed up automatically. Each comes after those it refers
 * to.
 */
export async function tablesOf(sql: Sql): Promise<Table[]> {
  const tables = await sql.query<Table>(
    `select c.relname::text as name,
       (select json_object_agg(attname, format_type(atttypid, atttypmod) order by attnum)
        from pg_attribute where attrelid = c.oid and attnum > 0 and not attisdropped) as types,
       array(select o.relname::text from pg_constraint k join pg_class o on o.oid = k.confrelid
             where k.conrelid = c.oid and o.oid <> c.oid) as needs
     from pg_class c
     where c.relnamespace = 'signoff'::regnamespace and c.relkind = 'r' and c.relname <> 'migrations' order by 1`,
  );
  const ordered = new Set<Table>();
  const place = (table: Table): void => {
    for (const needed of tables.filter(({ name }) => table.needs.includes(name))) place(needed);
    ordered.add(table);
  };
  tables.forEach(place);
  return [...ordered];
}
