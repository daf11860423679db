import type { Sql } from './database.js';

/** pg-boss's schema. What its API cannot tell is read from its table here, and nowhere else. */
export const JOB_SCHEMA = 'signoff_jobs';

/** The jobs that have yet to be done. The states are an enum, in the order of a job's life. */
export const PENDING_JOBS = `(select * from ${JOB_SCHEMA}.job where state < 'completed')`;

export function countJobs(sql: Sql): Promise<{ queue: string; state: string; value: number }[]> {
  return sql.query(
    `select name as queue, count(*) as value,
       case when state <> 'created' then state::text when start_after > now() then 'scheduled' else 'due' end as state
     from ${JOB_SCHEMA}.job where state <> 'completed' group by 1, 3`,
  );
}

export function longestOverdue(sql: Sql): Promise<{ queue: string; value: number }[]> {
  return sql.query(
    `select q.name as queue, coalesce(extract(epoch from now() - min(j.start_after))::float8, 0) as value
     from ${JOB_SCHEMA}.queue q
     left join ${JOB_SCHEMA}.job j on j.name = q.name and j.state < 'active' and j.start_after <= now()
     group by 1`,
  );
}

/** Where no other process has the database, a job that is active was cut off, and need not wait to expire. */
export async function releaseActiveJobs(sql: Sql): Promise<void> {
  await sql.query(`update ${JOB_SCHEMA}.job set state = 'retry' where state = 'active'`);
}

export async function deleteAllJobs(sql: Sql): Promise<void> {
  await sql.query(`delete from ${JOB_SCHEMA}.job`);
}
