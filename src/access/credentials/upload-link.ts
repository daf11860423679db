import { randomBytes } from 'node:crypto';
import { SignoffError } from '../../base/errors.js';
import { digest } from '../../base/values.js';
import type { Sql } from '../../db/database.js';
import type { Claim, Principal, ServerKeys } from '../principal.js';

const LINK_MS = 3600_000;
const LINK = 'signoff.upload_links where token_hash = $1 and expires_at > now()';

export interface UploadLinkCredential {
  token: string;
}

/** A link lets whoever has it upload one file, as the key and the user that it was made by. */
interface UploadLink {
  /** The id that is promised to the file. */
  fileId: string;
  projectId: string | null;
  keyId: string;
  userId: string;
}

export async function createUploadLink(
  tx: Sql,
  { keyId, userId }: Principal,
  { fileId, projectId }: Pick<UploadLink, 'fileId' | 'projectId'>,
): Promise<{ token: string; expiresAt: Date }> {
  const token = randomBytes(32).toString('base64url');
  const expiresAt = new Date(Date.now() + LINK_MS);
  await tx.query('insert into signoff.upload_links values ($1, $2, $3, $4, $5, $6)', [
    digest(token),
    fileId,
    projectId,
    userId,
    keyId,
    expiresAt,
  ]);
  return { token, expiresAt };
}

export function linkIsSpent(): SignoffError {
  return new SignoffError('not_found', 'This link has been used or has expired. Ask for a new one.');
}

export async function findLink(sql: Sql, token: string): Promise<UploadLink> {
  const [link] = await sql.query<UploadLink>(
    `select file_id as "fileId", project_id as "projectId", key_id as "keyId", user_id as "userId" from ${LINK}`,
    [digest(token)],
  );
  if (!link) throw linkIsSpent();
  return link;
}

export async function claimOfUploadLink(
  { token }: UploadLinkCredential,
  _: ServerKeys,
  sql: Sql,
): Promise<Claim> {
  const { keyId, userId } = await findLink(sql, token);
  return { key: { id: keyId }, userId, permissions: [], projects: [] };
}

/** Of two uploads through one link, the second throws. */
export async function spendLink(tx: Sql, token: string): Promise<void> {
  const spent = await tx.query(`delete from ${LINK} returning 1`, [digest(token)]);
  if (spent.length === 0) throw linkIsSpent();
}

export async function deleteExpiredUploadLinks(sql: Sql): Promise<void> {
  await sql.query('delete from signoff.upload_links where expires_at < now()');
}
