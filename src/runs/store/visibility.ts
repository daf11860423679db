import { can, mayNameUser, type Principal } from '../../access/principal.js';
import type { People } from '../../base/people.js';
import type { Sql } from '../../db/database.js';
import { lookup } from '../../db/statements.js';

// Which runs and tasks a user may see, as SQL conditions.

/** The context of one request on runs: where to query, who asks, and the people at that moment. */
export interface Access {
  sql: Sql;
  principal: Principal;
  people: People;
}

/** The user whose runs a query may return. A query passes these values as $1 to $4, for the conditions below. */
export type Visibility = [
  userId: string | null,
  roles: string[],
  isActive: boolean,
  takesUnassigned: boolean,
];

/** Sees every run. */
export const UNRESTRICTED: Visibility = [null, [], true, true];

/** Only the user's own runs and tasks, whatever else their key may read. */
export function ownVisibilityOf(principal: Principal, people: People): Visibility {
  const { roles, active } = people.get(principal.userId);
  return [principal.userId, roles, active, can(principal, 'users.act_as')];
}

/** A key that can name any user could see any run by naming its starter, so nothing is hidden from it. */
export function visibilityOf(principal: Principal, people: People): Visibility {
  return can(principal, 'runs.read_all') || mayNameUser(principal)
    ? UNRESTRICTED
    : ownVisibilityOf(principal, people);
}

/** The user holds the task `t`. The function, in db/migrations.ts, is the SQL form of the engine's `isHolder`. */
export const HOLDS_TASK = 'signoff.holds_task(t, $1, $2, $3, $4)';

/** The user started the run `r`, or has or had a task in it. */
export const SEES_RUN = `($1::text is null or r.started_by = $1 or exists (
  select from signoff.tasks t where t.run_id = r.id and (t.acted_by = $1 or $1 = any(t.users) or ${HOLDS_TASK})))`;

/**
 * For a user who has started more runs than this, such as an integration, reading all runs in order fills a page
 * sooner: with 40,000 runs, in under 1 ms against 40 ms.
 */
const MANY_RUNS = 20_000;

/** `SEES_RUN` for a list. It starts from the user's own runs and tasks, so its cost does not grow with other people's. */
export async function seesRunInList(sql: Sql, [userId]: Visibility): Promise<string> {
  const many = lookup(`select from signoff.runs where started_by = $1 offset ${MANY_RUNS} limit 1`);
  if (userId === null || (await sql.query(many, [userId])).length > 0) return SEES_RUN;
  // Each branch has the condition of a partial index.
  return `r.id in (
    select id from signoff.runs where started_by = $1
    union all select run_id from signoff.tasks where acted_by = $1
    union all select run_id from signoff.tasks t where (state = 'open' and users @> array[$1::text]) or ${HOLDS_TASK}
    union all select run_id from signoff.tasks
      where state <> 'open' and users <> '{}' and users is distinct from array[acted_by] and users @> array[$1::text])`;
}
