import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';

export const PERMISSIONS = [
  'runs.create',
  'tasks.act',
  'knowledge.read',
  'connections.call',
  'runs.read_all',
  'users.act_as',
  'knowledge.write',
  'definitions.write',
  'admin',
] as const;

export type Permission = (typeof PERMISSIONS)[number];

/** Who is calling: a key, and the user whom it acts for. */
export interface Principal {
  keyId: string;
  userId: string;
  permissions: readonly Permission[];
  /** `X-Signoff-User` has fixed the user, so no argument can name another. */
  pinned?: boolean;
  /** Project ids, or `*`. */
  projects: readonly string[];
  /** The way in, unless it is REST: a model's tool call, a form in a chat, the console, a step or a hook. */
  via?: 'tool' | 'form' | 'console' | 'step' | 'hook';
  /** The console's sign-in that the call came with. It is a hash, and of no use as a credential. */
  signInId?: string;
  /** The result goes through a tool's `result`, so its author has chosen what the caller sees. */
  isMapped?: boolean;
  /** The id of the HTTP request, for logs and the audit log. */
  traceId?: string;
  /** The revision of the users when the key or the user was checked. It spares the request another round trip. */
  peopleRevision?: string;
}

/** What a credential says of its holder: the key that it stands for, and where it differs from that key. */
export interface Claim extends Partial<Pick<Principal, 'userId' | 'permissions' | 'projects' | 'signInId'>> {
  key: { id: string } | { hash: string };
}

/** The keys that are not in the database. Both are the administrator's. */
export interface ServerKeys {
  /** Unset in development mode. */
  adminKey: string | undefined;
  /** For the commands of this machine. It lasts as long as the server. */
  localKey: string;
}

/** The author of what no caller did: timers, results, and applying the folder. */
export const SYSTEM: Principal = { keyId: 'system', userId: 'system', permissions: [], projects: [] };

/**
 * The administrator key or a hook, acting as itself. Neither is a person, so a user who has the id `admin` or `system`
 * does not take them along on leaving.
 */
export function isBuiltIn({ keyId, userId, pinned }: Principal): boolean {
  if (keyId === 'hook') return userId === 'system';
  return (keyId === 'admin' || keyId === 'development') && userId === 'admin' && !pinned;
}

export function can(principal: Principal, permission: Permission): boolean {
  return principal.permissions.includes(permission) || principal.permissions.includes('admin');
}

/** The projects that a key may use, or null for all. */
export function projectsOf(principal: Principal): string[] | null {
  const { projects } = principal;
  return can(principal, 'admin') || projects.includes('*') ? null : projects.map((id) => id.toLowerCase());
}

export function hasProject(principal: Principal, projectId: string): boolean {
  return projectsOf(principal)?.includes(projectId) ?? true;
}

export function assertProject(principal: Principal, projectId: string): void {
  if (hasProject(principal, projectId)) return;
  throw new SignoffError(
    'forbidden',
    `This key may not use the project ${quote(projectId)}. Make one that may, with "signoff keys create USER --project ID".`,
  );
}

export function mayNameUser(principal: Principal): boolean {
  return can(principal, 'users.act_as') && !principal.pinned;
}

/** The principal acting for the user that a header or an argument names. */
export function actingAs(principal: Principal, userId: string): Principal {
  if (userId === principal.userId || mayNameUser(principal)) return { ...principal, userId };
  const subject = principal.pinned ? 'X-Signoff-User fixes this caller as' : 'This key acts as';
  throw new SignoffError(
    'forbidden',
    `${subject} ${quote(principal.userId)}, not ${quote(userId)}. Leave userId out.`,
  );
}

/** What a run's steps may do: what its starting key could, but never approve or administer. */
export function stepPermissions(principal: Principal): Permission[] {
  const withheld: Permission[] = ['admin', 'users.act_as', 'tasks.act'];
  return PERMISSIONS.filter((permission) => can(principal, permission) && !withheld.includes(permission));
}
