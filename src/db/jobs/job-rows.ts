import type { Sql } from '../database.js';
import { type Cte, lookup } from '../statements.js';

/** pg-boss's schema. What its API cannot do is done on its table here, and nowhere else, so its version is pinned. */
export const JOB_SCHEMA = 'signoff_jobs';

/** The clock by which pg-boss decides that a job is due. */
const NOW = `${JOB_SCHEMA}.job_now()`;

/** The jobs that have yet to be done. The states are an enum, in the order of a job's life. */
export const PENDING_JOBS = `(select * from ${JOB_SCHEMA}.job where state < 'completed')`;

export function countJobs(sql: Sql): Promise<{ queue: string; state: string; value: number }[]> {
  return sql.query(
    `select name as queue, count(*) as value,
       case when state <> 'created' then state::text when start_after > ${NOW} then 'scheduled' else 'due' end as state
     from ${JOB_SCHEMA}.job where state <> 'completed' group by 1, 3`,
  );
}

export async function queuesWithDueJobs(sql: Sql): Promise<string[]> {
  const text = `select name from ${JOB_SCHEMA}.queue q where (
    select true from ${JOB_SCHEMA}.job j
    where j.name = q.name and j.state < 'active' and not j.blocked and j.start_after <= ${NOW} limit 1)`;
  return (await sql.query<{ name: string }>(lookup(text))).map(({ name }) => name);
}

export function longestOverdue(sql: Sql): Promise<{ queue: string; value: number }[]> {
  return sql.query(
    `select q.name as queue, coalesce(extract(epoch from ${NOW} - min(j.start_after))::float8, 0) as value
     from ${JOB_SCHEMA}.queue q
     left join ${JOB_SCHEMA}.job j on j.name = q.name and j.state < 'active' and j.start_after <= ${NOW}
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

export interface NewJob {
  queue: string;
  data: object;
  at?: Date;
  /** The replica that writes it begins it at once, so it is active from the start. */
  isClaimed: boolean;
}

export interface SentJobs {
  sent?: { id: string; queue: string; claimed: object | null }[] | null;
}

/**
 * Sends jobs if the part `after` has a row. pg-boss's own insert would take a transaction, and then a fetch.
 * Claimed data is read back, since jsonb orders its keys, and a first attempt must send what a second would.
 */
export function sending(after: string, jobs: NewJob[]): Cte {
  return {
    name: 'sent',
    text: `insert into ${JOB_SCHEMA}.job (name, data, start_after, state, started_on, heartbeat_on, keep_until, policy,
        retry_limit, retry_delay, retry_backoff, retry_delay_max, expire_seconds, deletion_seconds, heartbeat_seconds)
      select q.name, j.data, coalesce(j.at, ${NOW}), case when j."isClaimed" then 'active' else 'created' end::${JOB_SCHEMA}.job_state,
        case when j."isClaimed" then ${NOW} end, case when j."isClaimed" then ${NOW} end,
        coalesce(j.at, ${NOW}) + q.retention_seconds * interval '1 second', q.policy, q.retry_limit, q.retry_delay,
        q.retry_backoff, q.retry_delay_max, q.expire_seconds, q.deletion_seconds, q.heartbeat_seconds
      from ${after}, json_to_recordset($1) as j (queue text, data jsonb, at timestamptz, "isClaimed" boolean)
      join ${JOB_SCHEMA}.queue q on q.name = j.queue
      returning id, name as queue, case when state = 'active' then data end as claimed`,
    values: [JSON.stringify(jobs)],
    isReturned: true,
  };
}

export interface JobId {
  queue: string;
  id: string;
}

/** Ends a job with the write that is its result. */
export function settling(after: string, { queue, id }: JobId): Cte {
  const text = `delete from ${JOB_SCHEMA}.job j using ${after} where j.name = $1 and j.id = $2`;
  return { name: 'settled', text, values: [queue, id] };
}

/** Returns a job to its place in the queue, in a group that a fetch can pass over. It counts as no attempt. */
export async function requeue(sql: Sql, { queue, id }: JobId, group: string): Promise<void> {
  const text = `update ${JOB_SCHEMA}.job set state = 'created', started_on = null, group_id = $3, data = data || '{"hasWaited": true}'
    where name = $1 and id = $2 and state = 'active'`;
  await sql.query(text, [queue, id, group]);
}

/** Records on a job whether its call has begun. False if it stood so already, or the job is gone. */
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
