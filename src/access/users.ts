import { randomUUID } from 'node:crypto';
import { audit } from '../audit/audit.js';
import { ownedByFolder, SignoffError } from '../base/errors.js';
import type { Person } from '../base/people.js';
import { digest } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { Sql } from '../db/database.js';
import { revokeKeysOf } from './credentials/account-key.js';
import { type Principal, SYSTEM } from './principal.js';

/**
 * Every change to users goes through here. The new revision invalidates each replica's cache, and its row lock
 * serializes the changes.
 */
async function changeUsers(tx: Sql, change: () => Promise<void>): Promise<void> {
  await tx.query(`update signoff.facts set value = $1 where name = 'people'`, [randomUUID()]);
  await change();
}

/** Creates or updates a user. The API may reuse a deleted user's id, even one that the config folder owned. */
export async function saveUser(tx: Sql, person: Person, principal: Principal): Promise<Person> {
  const { id, roles, active, manager } = person;
  if (manager === id) throw new SignoffError('invalid_arguments', 'A user cannot be their own manager.');
  await changeUsers(tx, async () => {
    const saved = await tx.query(
      `insert into signoff.users as u (id, owner, active, person) values ($1, 'api', $2, $3)
       on conflict (id) do update set owner = 'api', active = $2, person = $3, deleted_at = null
         where u.owner = 'api' or u.deleted_at is not null
       returning 1`,
      [id, active, JSON.stringify(person)],
    );
    if (saved.length === 0) throw ownedByFolder('user', id);
    await audit(tx, principal, [{ type: 'key.user_saved', details: { id, roles, active, manager } }]);
  });
  return person;
}

export function deleteUser(tx: Sql, id: string, principal: Principal): Promise<void> {
  return changeUsers(tx, async () => {
    const [user] = await tx.query<{ owner: string }>(
      'select owner from signoff.users where id = $1 and deleted_at is null',
      [id],
    );
    if (!user)
      throw new SignoffError('not_found', `There is no user ${quote(id)}. GET /api/users lists them.`);
    if (user.owner === 'folder') throw ownedByFolder('user', id);
    await softDelete(tx, [id], principal);
  });
}

/**
 * Makes the config folder's users match `people`, and returns the ids of those that it deleted. If the API created a
 * user with one of these ids, the folder takes that user over.
 */
export async function applyPeople(tx: Sql, people: Person[]): Promise<string[]> {
  const byId = (listed: Person[]): Record<string, Person> =>
    Object.fromEntries(listed.map((person) => [person.id, person]));
  const rows = await tx.query<{ person: Person }>(
    `select person from signoff.users where owner = 'folder' and deleted_at is null order by id`,
  );
  const [before, after] = [rows.map(({ person }) => person), byId(people)];
  if (digest(byId(before)) === digest(after)) return [];
  const removed = before.map(({ id }) => id).filter((id) => !Object.hasOwn(after, id));
  await changeUsers(tx, async () => {
    await tx.query(
      `insert into signoff.users (id, owner, active, person)
       select person->>'id', 'folder', (person->>'active')::boolean, person from json_array_elements($1) as person
       on conflict (id) do update
         set owner = 'folder', active = excluded.active, person = excluded.person, deleted_at = null`,
      [JSON.stringify(people)],
    );
    await audit(tx, SYSTEM, [{ type: 'key.people_applied', details: { users: people.length } }]);
    await softDelete(tx, removed, SYSTEM);
  });
  return removed;
}

/**
 * Returns the folder's users who have a key, marked inactive. They are kept like this while `people.yaml` is missing,
 * so that their keys are not revoked.
 */
export async function suspendedKeyHolders(sql: Sql): Promise<Person[]> {
  const rows = await sql.query<{ person: Person }>(
    `select person from signoff.users where owner = 'folder' and id in (select user_id from signoff.keys)`,
  );
  return rows.map(({ person }) => ({ ...person, active: false }));
}

/**
 * Marks users as deleted and inactive, and removes their email address. Their other data stays, because conditions in
 * their unfinished runs may read it. Their keys and upload links are deleted, so that none works for a later user with
 * the same id.
 */
async function softDelete(tx: Sql, ids: string[], principal: Principal): Promise<void> {
  await tx.query(
    `update signoff.users
     set deleted_at = signoff.now(), active = false, person = (person::jsonb - 'email' || '{"active": false}')::json
     where id = any($1)`,
    [ids],
  );
  await audit(
    tx,
    principal,
    ids.map((id) => ({ type: 'key.user_deleted', details: { id } })),
  );
  await revokeKeysOf(tx, ids, principal);
  await tx.query('delete from signoff.upload_links where user_id = any($1)', [ids]);
}
