import { SYSTEM } from '../../access/principal.js';
import type { People } from '../../base/people.js';
import { unique } from '../../base/values.js';
import type { Database, Sql } from '../../db/database.js';
import { PENDING_JOBS } from '../../db/jobs/job-rows.js';
import type { OpenTask } from '../../engine/model/events.js';
import { holdersOf } from '../../engine/rules/people/holders.js';
import type { Runs } from '../runs.js';
import { lockRun } from '../store/run-rows.js';

/** A run with no task, incident or place in the queue, which waits for more than messages, and has no job or child. */
const STRANDED = `select r.id from signoff.runs r
  where r.status = 'running'
    and exists (select from json_array_elements(r.summary->'waitingFor') as w where w->>'type' <> 'message')
    and not exists (select from signoff.runs c where c.parent_id = r.id and c.ended_at is null)
    and not exists (select from ${PENDING_JOBS} j where j.data->>'run' = r.id::text)`;

/**
 * A job is written with the state that waits for it, so only a hand in the database strands a run, as by
 * restoring one schema without the other. Returns the runs that were repaired or made an incident.
 */
export async function recoverLostJobs(database: Database, runs: Runs): Promise<string[]> {
  const recover = async (tx: Sql, id: number): Promise<string[]> => {
    const run = await lockRun(tx, id);
    if (!run || (await tx.query(`${STRANDED} and r.id = $1`, [id])).length === 0) return [];
    await runs.applyAsSystem(tx, run, { type: 'recover' });
    return [run.runId];
  };
  const recovered: string[] = [];
  for (const { id } of await database.query<{ id: number }>(STRANDED))
    recovered.push(...(await database.transaction((tx) => recover(tx, id))));
  return recovered;
}

interface Holders extends Pick<OpenTask, 'users' | 'roles' | 'barred'> {
  signers: string | null;
  runs: number[];
}

const HOLDERS = `select users, roles, barred, task->>'signers' as signers, json_agg(run_id) as runs
  from signoff.tasks where state = 'open' and (users <> '{}' or roles <> '{}') group by 1, 2, 3, 4`;

const SHORT_OF_PEOPLE = `select id from signoff.runs r where status = 'incident' and exists (
  select from json_array_elements(r.summary->'incidents') as i where i->>'code' in ('too_few_people', 'self_approval'))`;

/** Only finds the runs to look at. Whether one lacks people is for the engine to say. */
function mayLackPeople(people: People, { users, roles, barred, signers }: Holders): boolean {
  const seats: NonNullable<OpenTask['signers']> = signers ? JSON.parse(signers) : [{ users, roles }];
  const isShared = !!signers && roles.length > 0;
  return isShared || seats.some((seat) => holdersOf({ ...seat, barred }, people).length === 0);
}

/** Makes an incident of each run that the people of today cannot finish, and clears those that they can. */
export async function recheckStaffing(database: Database, runs: Runs): Promise<void> {
  const { people } = await runs.access(database, SYSTEM);
  const doubtful = (await database.query<Holders>(HOLDERS)).filter((holders) =>
    mayLackPeople(people, holders),
  );
  const short = await database.query<{ id: number }>(SHORT_OF_PEOPLE);
  for (const id of unique([...doubtful.flatMap((holders) => holders.runs), ...short.map((run) => run.id)])) {
    await database.transaction(async (tx) => {
      const run = await lockRun(tx, id);
      if (run && !run.endedAt) await runs.applyAsSystem(tx, run, { type: 'restaff' });
    });
  }
}
