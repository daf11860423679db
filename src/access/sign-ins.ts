import { randomBytes } from 'node:crypto';
import { audit } from '../audit/audit.js';
import { digest } from '../base/digest.js';
import { SignoffError } from '../base/errors.js';
import type { Sql } from '../db/database.js';
import { principalOfKey } from './keys.js';
import type { Principal } from './principal.js';

export const SIGN_IN_HOURS = 12;

/** The administrator key is part of each hash, so changing that key signs everyone out. */
function hashOf(token: string, adminKey: string | undefined): string {
  return digest([token, adminKey]);
}

/** Returns a token that stands for the principal's key, and tells nothing about it. */
export async function signIn(tx: Sql, principal: Principal, adminKey: string | undefined): Promise<string> {
  const token = randomBytes(32).toString('base64url');
  await tx.query(`insert into signoff.sign_ins values ($1, $2, now() + $3 * interval '1 hour')`, [
    hashOf(token, adminKey),
    principal.keyId,
    SIGN_IN_HOURS,
  ]);
  await audit(tx, principal, [{ type: 'key.signed_in', details: {} }]);
  return token;
}

export async function signedIn(sql: Sql, token: string, adminKey: string): Promise<Principal> {
  const [found] = await sql.query<{ keyId: string }>(
    'select key_id as "keyId" from signoff.sign_ins where token_hash = $1 and expires_at > now()',
    [hashOf(token, adminKey)],
  );
  if (!found) throw new SignoffError('unauthorized', 'The sign-in has ended. Sign in again.');
  return principalOfKey(sql, found.keyId);
}

export async function signOut(sql: Sql, token: string, adminKey: string | undefined): Promise<void> {
  await sql.query('delete from signoff.sign_ins where token_hash = $1', [hashOf(token, adminKey)]);
}

export async function deleteExpiredSignIns(sql: Sql): Promise<void> {
  await sql.query('delete from signoff.sign_ins where expires_at < now()');
}
