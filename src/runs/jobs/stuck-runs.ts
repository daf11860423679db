import { SYSTEM } from '../../access/principal.js';
import type { People } from '../../base/people.js';
import { unique } from '../../base/values.js';
import type { Database } from '../../db/database.js';
import type { OpenTask } from '../../engine/model/events.js';
import { holdersOf } from '../../engine/rules/people/holders.js';
import type { Runs } from '../runs.js';
import { findRun } from '../store/run-rows.js';
import { UNRESTRICTED } from '../store/visibility.js';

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
      const run = await findRun(tx, UNRESTRICTED, id, 'for update of r');
      if (run && !run.endedAt) await runs.apply(await runs.access(tx, SYSTEM), run, { type: 'restaff' });
    });
  }
}
