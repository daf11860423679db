import { randomUUID } from 'node:crypto';
import { audit } from '../audit/audit.js';
import { digest } from '../base/digest.js';
import { SignoffError } from '../base/errors.js';
import { People, type Person } from '../base/people.js';
import { quote } from '../base/wording.js';
import type { Sql } from '../db/database.js';
import { cursorKey, type Page, type Paging, pageOf } from '../db/page.js';
import { lookup } from '../db/statements.js';
import { type Principal, SYSTEM } from './principal.js';

export const PEOPLE_REVISION = `select value from signoff.facts where name = 'people'`;

/** The users. Each replica keeps a copy, and checks on every use that it is the current one. */
export class Directory {
  private copy?: { revision?: string; people: People };

  constructor(private readonly database: Sql) {}

  async people(sql: Sql = this.database, revision?: string): Promise<People> {
    if (revision !== undefined && this.copy?.revision === revision) return this.copy.people;
    const [fact] = await sql.query<{ value: string }>(lookup(PEOPLE_REVISION));
    if (this.copy && this.copy.revision === fact?.value) return this.copy.people;
    const people = new People((await allUsers(sql)).map(({ person }) => person));
    this.copy = { revision: fact?.value, people };
    return people;
  }

  async list(paging: Paging): Promise<Page<Person>> {
    const rows = await this.database.query<{ person: Person }>(
      'select person from signoff.users where $1::text is null or id > $1 order by id limit $2',
      [cursorKey(paging, 'text'), paging.limit + 1],
    );
    return pageOf(
      rows,
      paging,
      ({ person }) => person.id,
      ({ person }) => person,
    );
  }
}

function allUsers(sql: Sql): Promise<{ owner: string; person: Person }[]> {
  return sql.query('select owner, person from signoff.users order by id');
}

async function markChanged(tx: Sql): Promise<void> {
  await tx.query(`update signoff.facts set value = $1 where name = 'people'`, [randomUUID()]);
}

export async function saveUser(tx: Sql, person: Person, principal: Principal): Promise<Person> {
  if (person.manager === person.id)
    throw new SignoffError('invalid_arguments', 'A user cannot be their own manager.');
  await markChanged(tx);
  const saved = await tx.query(
    `insert into signoff.users as u (id, owner, active, person) values ($1, 'api', $2, $3)
     on conflict (id) do update set active = $2, person = $3 where u.owner = 'api' returning 1`,
    [person.id, person.active, JSON.stringify(person)],
  );
  if (saved.length === 0)
    throw new SignoffError(
      'conflict',
      `The user ${quote(person.id)} belongs to people.yaml. Change it there.`,
    );
  const { id, roles, active, manager } = person;
  await audit(tx, principal, [{ type: 'key.user_saved', details: { id, roles, active, manager } }]);
  return person;
}

/** Makes the folder's users exactly these. The folder takes over a user of the same id from the API. */
export async function applyPeople(tx: Sql, people: Person[]): Promise<void> {
  const fingerprint = (listed: Person[]): string =>
    digest(Object.fromEntries(listed.map((person) => [person.id, person])));
  const current = (await allUsers(tx)).filter(({ owner }) => owner === 'folder').map(({ person }) => person);
  if (fingerprint(current) === fingerprint(people)) return;
  await markChanged(tx);
  await tx.query(`delete from signoff.users where owner = 'folder' or id = any($1)`, [
    people.map(({ id }) => id),
  ]);
  await tx.query(
    `insert into signoff.users (id, owner, active, person)
     select person->>'id', 'folder', (person->>'active')::boolean, person from json_array_elements($1) as person`,
    [JSON.stringify(people)],
  );
  await audit(tx, SYSTEM, [{ type: 'key.people_applied', details: { users: people.length } }]);
}
