import type { Sql } from '../database.js';
import { lookup } from '../statements.js';

/**
 * pg-boss's schema. This file and runs/store/save-run.ts use its tables directly, for what its API cannot do, so its
 * version is pinned.
 */
export const JOB_SCHEMA = 'signoff_jobs';

/** The clock by which pg-boss decides that a job is due. */
export const JOB_NOW = `${JOB_SCHEMA}.job_now()`;

/** The jobs that have yet to be done. The states are an enum, in the order of a job's life. */
export const PENDING_JOBS = `(select * from ${JOB_SCHEMA}.job where state < 'completed')`;

export function countJobs(sql: Sql): Promise<{ queue: string; state: string; value: number }[]> {
  return sql.query(
    `select name as queue, count(*) as value,
       case when state <> 'created' then state::text when start_after > ${JOB_NOW} then 'scheduled' else 'due' end as state
     from ${JOB_SCHEMA}.job where state <> 'completed' group by 1, 3`,
  );
}

export async function queuesWithDueJobs(sql: Sql): Promise<string[]> {
  const text = `select name from ${JOB_SCHEMA}.queue q where (
    select true from ${JOB_SCHEMA}.job j
    where j.name = q.name and j.state < 'active' and not j.blocked and j.start_after <= ${JOB_NOW} limit 1)`;
  return (await sql.query<{ name: string }>(lookup(text))).map(({ name }) => name);
}

export function longestOverdue(sql: Sql): Promise<{ queue: string; value: number }[]> {
  return sql.query(
    `select q.name as queue, coalesce(extract(epoch from ${JOB_NOW} - min(j.start_after))::float8, 0) as value
     from ${JOB_SCHEMA}.queue q
     left join ${JOB_SCHEMA}.job j on j.name = q.name and j.state < 'active' and j.start_after <= ${JOB_NOW}
     group by 1`,
  );
}

/** For the start of an embedded database: a job that is still active was interrupted, and need not wait to expire. */
export async function releaseActiveJobs(sql: Sql): Promise<void> {
  await sql.query(`update ${JOB_SCHEMA}.job set state = 'retry' where state = 'active'`);
}

export async function deleteAllJobs(sql: Sql): Promise<void> {
  await sql.query(`delete from ${JOB_SCHEMA}.job`);
}

export interface NewJob {
  queue: string;
  data: object;
  at?: Date;
  /** The replica that saves the job starts it at once, so it is inserted as active. */
  isClaimed: boolean;
}

export interface SentJob extends JobId {
  /** Its data, if this replica has claimed it. */
  claimed: object | null;
}

export interface JobId {
  queue: string;
  id: string;
}

/** Puts an active job back in its queue, without counting an attempt. A fetch can skip its `group`. */
export async function requeue(sql: Sql, { queue, id }: JobId, group: string): Promise<void> {
  const text = `update ${JOB_SCHEMA}.job set state = 'created', started_on = null, group_id = $3, data = data || '{"hasWaited": true}'
    where name = $1 and id = $2 and state = 'active'`;
  await sql.query(text, [queue, id, group]);
}

/** Records on a job whether its call has begun. Returns false if that was recorded already, or the job is gone. */
export async function markBegun(sql: Sql, { queue, id }: JobId, isBegun: boolean): Promise<boolean> {
  const text = `update ${JOB_SCHEMA}.job set data = data || jsonb_build_object('isBegun', $3::boolean)
    where name = $1 and id = $2 and coalesce((data->'isBegun')::boolean, false) <> $3 returning 1`;
  return (await sql.query(text, [queue, id, isBegun])).length > 0;
}

export async function markAllBegun(sql: Sql, queue: string): Promise<void> {
  await sql.query(
    `update ${JOB_SCHEMA}.job set data = data || '{"isBegun": true}' where name = $1 and state < 'completed'`,
    [queue],
  );
}
