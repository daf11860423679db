import { randomBytes } from 'node:crypto';
import { audit } from '../../audit/audit.js';
import { badArgument, SignoffError } from '../../base/errors.js';
import { digest } from '../../base/values.js';
import { quote } from '../../base/wording.js';
import { onlyRow, type Sql } from '../../db/database.js';
import { cursorKey, type Page, type Paging, pageOf } from '../../db/page.js';
import type { Permission, Principal } from '../principal.js';
import { type CredentialKind, presentedKey } from './credential-kind.js';

const PREFIX = 'so_';

/** A key that an administrator has created for a user. Only its hash is stored. */
export const accountKey: CredentialKind = {
  acceptedOn: ['anyKey', 'bearer'],
  claim(request) {
    const secret = presentedKey(request);
    return isAccountKey(secret) ? { key: { hash: digest(secret) } } : undefined;
  },
};

export interface KeyRequest {
  userId: string;
  name?: string;
  permissions: Permission[];
  projects: string[];
  expiresAt?: string;
}

export interface KeyView extends KeyRequest {
  id: string;
  createdAt: string;
}

export function isAccountKey(secret: string | undefined): boolean {
  return !!secret?.startsWith(PREFIX);
}

export async function createKey(
  tx: Sql,
  request: KeyRequest,
  principal: Principal,
): Promise<{ id: string; key?: string }> {
  const { userId, name, permissions, projects } = request;
  const expiresAt = request.expiresAt === undefined ? undefined : new Date(request.expiresAt);
  const { now } = onlyRow(await tx.query<{ now: Date }>('select signoff.now() as now'));
  if (expiresAt && !(expiresAt > now)) throw badArgument('expiresAt', 'must be in the future.');
  const id = `key_${randomBytes(8).toString('hex')}`;
  const key = PREFIX + randomBytes(32).toString('base64url');
  // `for share` makes a concurrent deletion of the user wait for this key, so that it revokes this key too.
  const created = await tx.query(
    `insert into signoff.keys (id, hash, user_id, name, permissions, projects, expires_at)
     select $1, $2, id, $4, $5, $6, $7 from signoff.users where id = $3 and active for share returning 1`,
    [id, digest(key), userId, name, permissions, projects, expiresAt],
  );
  if (created.length === 0) {
    throw badArgument(
      'userId',
      `must be an active user, and ${quote(userId)} is not. Add them to people.yaml, or with PUT /api/users/{id}.`,
    );
  }
  await audit(tx, principal, [{ type: 'key.created', details: { id, for: userId, permissions, projects } }]);
  return { id, key };
}

export async function deleteKey(tx: Sql, id: string, principal: Principal): Promise<void> {
  const deleted = await tx.query('delete from signoff.keys where id = $1 returning 1', [id]);
  if (deleted.length === 0)
    throw new SignoffError('not_found', 'There is no key with that id. GET /api/keys lists them.');
  await audit(tx, principal, [{ type: 'key.revoked', details: { id } }]);
}

export async function revokeKeysOf(tx: Sql, userIds: string[], principal: Principal): Promise<void> {
  const revoked = await tx.query<{ id: string; for: string }>(
    'delete from signoff.keys where user_id = any($1) returning id, user_id as "for"',
    [userIds],
  );
  await audit(
    tx,
    principal,
    revoked.map((details) => ({ type: 'key.revoked', details })),
  );
}

interface KeyRow extends Pick<KeyView, 'id' | 'userId' | 'permissions' | 'projects'> {
  name: string | null;
  createdAt: Date;
  expiresAt: Date | null;
}

export async function listKeys(sql: Sql, paging: Paging): Promise<Page<KeyView>> {
  const rows = await sql.query<KeyRow>(
    `select id, user_id as "userId", name, permissions, projects, created_at as "createdAt", expires_at as "expiresAt"
     from signoff.keys where $1::text is null or id > $1 order by id limit $2`,
    [cursorKey(paging, 'text'), paging.limit + 1],
  );
  const view = (row: KeyRow): KeyView => ({
    ...row,
    name: row.name ?? undefined,
    createdAt: row.createdAt.toISOString(),
    expiresAt: row.expiresAt?.toISOString(),
  });
  return pageOf(rows, paging, (row) => row.id, view);
}
