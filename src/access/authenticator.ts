import { SignoffError } from '../base/errors.js';
import type { Sql } from '../db/database.js';
import { lookup } from '../db/statements.js';
import { assertSignedIn, claimOfSignIn, type SignInCredential } from './credentials/sign-in.js';
import { claimOfUploadLink, type UploadLinkCredential } from './credentials/upload-link.js';
import { claimOfKey, isSameKey, type KeyCredential } from './keys.js';
import { type Claim, isBuiltIn, type Principal, type ServerKeys } from './principal.js';
import { PEOPLE_REVISION, type UserDirectory } from './user-directory.js';

interface Credentials {
  key: KeyCredential;
  signIn: SignInCredential;
  uploadLink: UploadLinkCredential;
}

/** What a caller presents, whatever the transport. */
export type Credential<Type extends keyof Credentials = keyof Credentials> = {
  [Each in Type]: { type: Each } & Credentials[Each];
}[Type];

/** Each says only which key its credential stands for. Whether that key still works is judged below, for all alike. */
const CLAIMS: {
  [Type in keyof Credentials]: (
    credential: Credentials[Type],
    keys: ServerKeys,
    sql: Sql,
  ) => Claim | Promise<Claim>;
} = {
  key: claimOfKey,
  signIn: claimOfSignIn,
  uploadLink: claimOfUploadLink,
};

/** The account keys that work now: not revoked, not expired, and of an active user. */
const WORKING_KEYS = `signoff.keys k join signoff.users u on u.id = k.user_id
  where u.active and (k.expires_at is null or k.expires_at > now())`;

/**
 * Turns a credential into a principal, and checks that principal again for as long as its call goes on. Nothing is
 * cached, so a key that is revoked or expires, and a user who leaves, are refused by the next check on any replica.
 */
export class Authenticator {
  constructor(
    private readonly sql: Sql,
    private readonly directory: UserDirectory,
    private readonly keys: ServerKeys,
  ) {}

  /** With no administrator key, a caller needs no credential. */
  get isDevelopment(): boolean {
    return !this.keys.adminKey;
  }

  /** Whether this is the key of the commands on this machine. */
  isLocalKey(secret: string | undefined): boolean {
    return isSameKey(secret ?? '', this.keys.localKey);
  }

  async authenticate<Type extends keyof Credentials>(credential: Credential<Type>): Promise<Principal> {
    const { key, ...more } = await CLAIMS[credential.type](credential, this.keys, this.sql);
    return this.directory.requireActive({ ...(await this.holderOf(key)), ...more });
  }

  /** Throws if the principal would now be refused. A key's rights never change, but the users may have. */
  async recheck(principal: Principal): Promise<Principal> {
    if (principal.signInId) await assertSignedIn(this.sql, principal.signInId);
    const { peopleRevision } = await this.holderOf({ id: principal.keyId });
    return this.directory.requireActive({ ...principal, peopleRevision });
  }

  /** Those of many principals whose key or user no longer works. It takes two queries, however many there are. */
  async lapsedAmong(principals: Principal[]): Promise<Set<Principal>> {
    const rows = await this.sql.query<{ id: string }>(`select k.id from ${WORKING_KEYS} and k.id = any($1)`, [
      [...new Set(principals.map(({ keyId }) => keyId))],
    ]);
    const working = new Set(rows.map(({ id }) => id));
    const people = await this.directory.people();
    const stands = (principal: Principal): boolean =>
      (working.has(principal.keyId) || this.isServersOwn(principal.keyId)) &&
      (isBuiltIn(principal) || people.get(principal.userId).active);
    return new Set(principals.filter((principal) => !stands(principal)));
  }

  /** What was handed out in development mode stops working once an administrator key is set. */
  private isServersOwn(keyId: string): boolean {
    return keyId === 'admin' || (keyId === 'development' && this.isDevelopment);
  }

  private async holderOf(key: Claim['key']): Promise<Principal> {
    if ('id' in key && this.isServersOwn(key.id))
      return { keyId: key.id, userId: 'admin', permissions: ['admin'], projects: ['*'] };
    const [column, value] = 'id' in key ? ['id', key.id] : ['hash', key.hash];
    const [holder] = await this.sql.query<Principal>(
      lookup(`select k.id as "keyId", k.user_id as "userId", k.permissions, k.projects,
        (${PEOPLE_REVISION}) as "peopleRevision" from ${WORKING_KEYS} and k.${column} = $1`),
      [value],
    );
    if (holder) return holder;
    throw new SignoffError(
      'unauthorized',
      'The key is unknown, expired or revoked, or its user is inactive.',
    );
  }
}
