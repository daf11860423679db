import { LRUCache } from 'lru-cache';
import type { Principal } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { SignoffError } from '../base/errors.js';
import type { Values } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import type { EntrypointDefinition, Exemptions, ProjectDefinition } from '../config/projects.js';
import { noEntrypoint } from '../config/step-resolver.js';
import { onlyRow, type Sql } from '../db/database.js';
import { notify } from '../db/notifications.js';
import { cursorKey, type Paging } from '../db/page.js';
import { lookup } from '../db/statements.js';
import { DEFINITIONS_REVISION, reviseDefinitions } from '../processes/store.js';

/** Stored with every definition. Raise it, and migrate on load, when the meaning of stored data changes. */
export const PROJECT_FORMAT = 1;

export interface ProjectRow extends Exemptions {
  id: string;
  owner: 'folder' | 'api';
  draftId: number;
  onlineId: number | null;
  /** The revision of all definitions at the time that this row was read. */
  revision: string;
}

/** The version that the others are compared with: the online one, or the draft where there is none. */
export function currentId({ onlineId, draftId }: ProjectRow): number {
  return onlineId ?? draftId;
}

export interface Entrypoint extends Omit<EntrypointDefinition, 'graph'> {
  graphId: number;
}

export interface Definition
  extends Omit<ProjectDefinition, 'entrypoints' | 'source' | 'version' | 'exemptions'> {
  format: number;
  entrypoints: Entrypoint[];
}

/** A release, or one state of the draft. Neither ever changes. */
export interface ProjectVersion {
  id: number;
  /** Counts the project's drafts and releases together. It is the `version` of a run. */
  number: number;
  /** How a caller names it: its version, or `draft`. */
  target: string;
  definition: Definition;
  /** The version of each process that a release calls, at any depth. */
  pins: Record<string, number>;
}

const PROJECTS = `select id, owner, draft_id as "draftId", online_id as "onlineId", keep_open as "keepOpen", startable,
  (${DEFINITIONS_REVISION}) as revision from signoff.projects where published`;

export function everyProject(sql: Sql): Promise<ProjectRow[]> {
  return sql.query(`${PROJECTS} order by id`);
}

/** The ids of each project's current version, and of the releases that it keeps open. */
export async function openProjectVersions(sql: Sql): Promise<number[]> {
  const rows = await sql.query<{ id: number }>(
    `select v.id from signoff.projects p join signoff.project_versions v on v.project_id = p.id
     where p.published and (v.id = coalesce(p.online_id, p.draft_id) or v.version = any(p.keep_open)) order by p.id, v.id`,
  );
  return rows.map(({ id }) => id);
}

export async function projectRow(sql: Sql, id: string): Promise<ProjectRow | undefined> {
  return (await sql.query<ProjectRow>(lookup(`${PROJECTS} and id = $1`), [id]))[0];
}

export async function findProject(sql: Sql, id: string): Promise<ProjectRow> {
  const project = await projectRow(sql, id);
  if (project) return project;
  throw noProject(id);
}

export function noProject(id: string): SignoffError {
  return new SignoffError('not_found', `There is no project ${quote(id)}. GET /api/workflows lists them.`);
}

/** `ids` null means all. */
export function projectRows(sql: Sql, ids: readonly string[] | null, paging: Paging): Promise<ProjectRow[]> {
  return sql.query(
    `${PROJECTS} and ($1::text[] is null or id = any($1)) and ($2::text is null or id > $2) order by id limit $3`,
    [ids, cursorKey(paging, 'text'), paging.limit + 1],
  );
}

export interface Release {
  id: number;
  version: string;
  releasedAt: Date;
}

/** Newest first. */
export function releasesOf(sql: Sql, projectId: string): Promise<Release[]> {
  return sql.query(
    `select id, version, created_at as "releasedAt" from signoff.project_versions
     where project_id = $1 and version is not null order by number desc`,
    [projectId],
  );
}

export async function sourceOf(sql: Sql, { id }: Release): Promise<string> {
  const text = 'select source from signoff.project_versions where id = $1';
  return onlyRow(await sql.query<{ source: string }>(text, [id])).source;
}

export async function findRelease(sql: Sql, projectId: string, version: string): Promise<number> {
  const text = 'select id from signoff.project_versions where project_id = $1 and version = $2';
  const [found] = await sql.query<{ id: number }>(lookup(text), [projectId, version]);
  if (found) return found.id;
  const known = (await releasesOf(sql, projectId)).map((release) => release.version);
  throw new SignoffError(
    'not_found',
    `The project has no version ${quote(version)}.${suggest(version, known)}`,
  );
}

export function findEntrypoint({ definition }: ProjectVersion, id: string): Entrypoint {
  const entrypoint = definition.entrypoints.find((other) => other.id === id);
  if (entrypoint) return entrypoint;
  throw new SignoffError('not_found', noEntrypoint(definition, id));
}

/**
 * Reads and caches project versions, which never change. Without the cache a short entrypoint takes twice the CPU
 * time.
 */
export class ProjectVersions {
  private readonly cache = new LRUCache<number, ProjectVersion>({ max: 500 });

  async of(sql: Sql, id: number): Promise<ProjectVersion> {
    const cached = this.cache.get(id);
    if (cached) return cached;
    const version = onlyRow(
      await sql.query<ProjectVersion>(
        `select id, number, coalesce(version, 'draft') as target, definition, pins
         from signoff.project_versions where id = $1`,
        [id],
      ),
    );
    const { format } = version.definition;
    if (format !== PROJECT_FORMAT) throw new Error(`Project version ${id} is of format ${format}.`);
    this.cache.set(id, version);
    return version;
  }

  /** The version that a target (`latest`, `draft` or a version number) means now. */
  async resolve(sql: Sql, project: ProjectRow, target: string): Promise<ProjectVersion> {
    if (target === 'draft') return this.of(sql, project.draftId);
    if (target !== 'latest') return this.of(sql, await findRelease(sql, project.id, target));
    if (project.onlineId) return this.of(sql, project.onlineId);
    throw new SignoffError(
      'not_found',
      'The project has no release yet. Release it, or use the target draft.',
    );
  }
}

/** The `number` of the next draft or release of the project $1. */
export const NEXT_NUMBER =
  '(select coalesce(max(number), 0) + 1 from signoff.project_versions where project_id = $1)';

/** Notified when the draft or the online release of any project changes. */
export const PROJECTS_TOPIC = 'projects';

/** Audits a change of a project, and makes every replica notice it. */
export async function recordChange(
  tx: Sql,
  principal: Principal,
  type: string,
  details: Values,
): Promise<void> {
  await audit(tx, principal, [{ type, details }]);
  await reviseDefinitions(tx);
  await notify(tx, PROJECTS_TOPIC);
}
