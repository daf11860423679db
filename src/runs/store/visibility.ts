import { can, mayNameUser, type Principal } from '../../access/principal.js';
import type { People } from '../../base/people.js';
import type { Sql } from '../../db/database.js';
import { lookup } from '../../db/statements.js';

/** One caller's dealings with runs, in one transaction or read. */
export interface Access {
  sql: Sql;
  principal: Principal;
  people: People;
}

/** Whom a query is for. Its three values are always the parameters $1 to $3. */
export type Visibility = [userId: string | null, roles: string[], takesUnassigned: boolean];

/** The server's own view, of everything. */
export const UNRESTRICTED: Visibility = [null, [], true];

export function ownVisibilityOf(principal: Principal, people: People): Visibility {
  return [principal.userId, people.get(principal.userId).roles, can(principal, 'users.act_as')];
}

/** A key that can name any user could see any run by naming its starter, so nothing is hidden from it. */
export function visibilityOf(principal: Principal, people: People): Visibility {
  return can(principal, 'runs.read_all') || mayNameUser(principal)
    ? UNRESTRICTED
    : ownVisibilityOf(principal, people);
}

/** The viewer may act on the task `t`. The engine decides the same again, from the state, when they do. */
export const HOLDS_TASK = `t.state = 'open' and $1 <> all(t.barred)
  and (t.users @> array[$1::text] or t.roles && $2::text[] or ($3::boolean and t.users = '{}' and t.roles = '{}'))`;

/** The viewer started the run `r`, or has or had a task in it. */
export const SEES_RUN = `($1::text is null or r.started_by = $1 or exists (
  select from signoff.tasks t where t.run_id = r.id and (t.acted_by = $1 or $1 = any(t.users) or (${HOLDS_TASK}))))`;

/** For someone who has started more runs than this, such as an integration, reading in order fills a page sooner. */
const MANY_RUNS = 20_000;

/** `SEES_RUN` for a list. It starts from the viewer's own runs and tasks, so its cost does not grow with everyone's. */
export async function listsRun(sql: Sql, [userId]: Visibility): Promise<string> {
  const many = lookup(`select from signoff.runs where started_by = $1 offset ${MANY_RUNS} limit 1`);
  if (userId === null || (await sql.query(many, [userId])).length > 0) return SEES_RUN;
  return `r.id in (
    select id from signoff.runs where started_by = $1
    union all select run_id from signoff.tasks where acted_by = $1
    union all select run_id from signoff.tasks t where (state = 'open' and users @> array[$1::text]) or (${HOLDS_TASK})
    union all select run_id from signoff.tasks
      where state <> 'open' and users <> '{}' and users is distinct from array[acted_by] and users @> array[$1::text])`;
}
