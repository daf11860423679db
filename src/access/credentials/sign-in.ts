import { randomBytes } from 'node:crypto';
import { audit } from '../../audit/audit.js';
import { SignoffError } from '../../base/errors.js';
import { digest } from '../../base/values.js';
import type { Sql } from '../../db/database.js';
import { lookup } from '../../db/statements.js';
import type { Claim, Principal, ServerKeys } from '../principal.js';

export const SIGN_IN_HOURS = 12;

export interface SignInCredential {
  /** From the console's cookie. */
  token: string;
}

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

export async function claimOfSignIn(
  { token }: SignInCredential,
  { adminKey }: ServerKeys,
  sql: Sql,
): Promise<Claim> {
  const signInId = hashOf(token, adminKey);
  return { key: { id: await assertSignedIn(sql, signInId) }, signInId };
}

/** Returns the id of the key that signed in. */
export async function assertSignedIn(sql: Sql, signInId: string): Promise<string> {
  const [found] = await sql.query<{ keyId: string }>(
    lookup('select key_id as "keyId" from signoff.sign_ins where token_hash = $1 and expires_at > now()'),
    [signInId],
  );
  if (!found) throw new SignoffError('unauthorized', 'The sign-in has ended. Sign in again.');
  return found.keyId;
}

export async function signOut(sql: Sql, token: string, adminKey: string | undefined): Promise<void> {
  await sql.query('delete from signoff.sign_ins where token_hash = $1', [hashOf(token, adminKey)]);
}

export async function deleteExpiredSignIns(sql: Sql): Promise<void> {
  await sql.query('delete from signoff.sign_ins where expires_at < now()');
}
