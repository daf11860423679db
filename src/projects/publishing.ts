import { type Principal, SYSTEM } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { digest } from '../base/digest.js';
import { ownedByFolder, SignoffError } from '../base/errors.js';
import type { Values } from '../base/values.js';
import { quote } from '../base/wording.js';
import type { ProjectDefinition } from '../config/projects.js';
import { ring } from '../db/bell.js';
import { lockFor, onlyRow, type Sql } from '../db/database.js';
import type { Graph } from '../engine/graph.js';
import { type Graphs, saveGraph } from '../processes/graphs.js';
import { publishedVersion } from '../processes/store.js';
import { breakingChanges } from './breaking.js';
import {
  type Definition,
  type Entrypoint,
  findProject,
  findRelease,
  PROJECT_FORMAT,
  type ProjectRow,
  type ProjectVersion,
  releasesOf,
  type Versions,
} from './projects.js';

const NEXT_NUMBER =
  '(select coalesce(max(number), 0) + 1 from signoff.project_versions where project_id = $1)';

/** Rung when what `draft` or `latest` stands for has changed, in any project. */
export const PROJECTS_TOPIC = 'projects';

async function announce(tx: Sql, principal: Principal, type: string, details: Values): Promise<void> {
  await audit(tx, principal, [{ type, details }]);
  await ring(tx, PROJECTS_TOPIC);
}

/** The folder takes over a project from the API, never the reverse. Saving a removed one over the API puts nothing online. */
export async function saveDraft(
  tx: Sql,
  project: ProjectDefinition,
  owner: ProjectRow['owner'],
  principal: Principal,
): Promise<void> {
  const { entrypoints, source, version: _, ...rest } = project;
  await lockFor(tx, 'definitions');
  const [current] = await tx.query<{ hash: string | null }>(
    `insert into signoff.projects as p (id, owner, published) values ($1, $2, true)
     on conflict (id) do update set owner = $2, published = true,
       online_id = case when p.published or $2 = 'folder' then p.online_id end
       where $2 = 'folder' or p.owner = 'api' or not p.published
     returning (select hash from signoff.project_versions v where v.id = p.draft_id) as hash`,
    [project.id, owner],
  );
  if (!current) throw ownedByFolder('project', project.id);
  // As text, since the order of fields is the order of a form.
  const hash = digest(JSON.stringify([rest, entrypoints]));
  if (current.hash === hash) return;
  const stored: Entrypoint[] = [];
  for (const { graph, ...entrypoint } of entrypoints)
    stored.push({ ...entrypoint, graphId: await saveGraph(tx, graph) });
  const definition: Definition = { format: PROJECT_FORMAT, ...rest, entrypoints: stored };
  await tx.query(
    `with draft as (
       insert into signoff.project_versions (project_id, number, hash, definition, source)
       values ($1, ${NEXT_NUMBER}, $2, $3, $4) returning id
     ) update signoff.projects p set draft_id = draft.id from draft where p.id = $1`,
    [project.id, hash, JSON.stringify(definition), source],
  );
  await announce(tx, principal, 'release.draft_saved', { projectId: project.id });
}

export async function setOnline(
  tx: Sql,
  projectId: string,
  version: string,
  principal: Principal,
): Promise<void> {
  await findProject(tx, projectId);
  const id = await findRelease(tx, projectId, version);
  await tx.query('update signoff.projects set online_id = $2 where id = $1', [projectId, id]);
  await announce(tx, principal, 'release.online', { projectId, version });
}

/** Turns drafts into releases. */
export class Publisher {
  constructor(
    private readonly versions: Versions,
    private readonly graphs: Graphs,
  ) {}

  async release(
    tx: Sql,
    projectId: string,
    version: string,
    force: boolean,
    principal: Principal,
  ): Promise<void> {
    await lockFor(tx, 'definitions');
    const project = await findProject(tx, projectId);
    if (project.owner === 'folder') throw ownedByFolder('project', projectId);
    if ((await releasesOf(tx, projectId)).some((release) => release.version === version))
      throw new SignoffError(
        'conflict',
        `The version ${version} exists, and a release never changes. Choose another.`,
      );
    const breaks = force ? [] : await this.breaks(tx, project, version);
    if (breaks.length > 0) {
      const remedy = 'Give it a new major number, or set force.';
      throw new SignoffError('conflict', `${version} would break callers. ${breaks.join(' ')} ${remedy}`, {
        breaks,
      });
    }
    await this.publish(tx, project, version, principal);
  }

  /** Makes the folder's published projects exactly these. Returns what their authors should be warned of. */
  async apply(tx: Sql, definitions: ProjectDefinition[]): Promise<string[]> {
    const warnings: string[] = [];
    for (const definition of definitions) {
      await saveDraft(tx, definition, 'folder', SYSTEM);
      const { id, version } = definition;
      const notes = version ? await this.releaseIfNew(tx, await findProject(tx, id), version) : [];
      warnings.push(...notes.map((note) => `Project ${quote(id)}, version ${version}: ${note}`));
    }
    const removed = await tx.query<{ projectId: string }>(
      `update signoff.projects set published = false
       where owner = 'folder' and published and id <> all($1) returning id as "projectId"`,
      [definitions.map(({ id }) => id)],
    );
    await audit(
      tx,
      SYSTEM,
      removed.map((details) => ({ type: 'release.project_unpublished', details })),
    );
    return warnings;
  }

  private async releaseIfNew(tx: Sql, project: ProjectRow, version: string): Promise<string[]> {
    const existing = (await releasesOf(tx, project.id)).find((release) => release.version === version);
    if (!existing) {
      const breaks = await this.breaks(tx, project, version);
      await this.publish(tx, project, version, SYSTEM);
      return breaks.map((change) => `It breaks callers without a new major number. ${change}`);
    }
    const [released, draft] = [
      await this.versions.of(tx, existing.id),
      await this.versions.of(tx, project.draftId),
    ];
    return released.hash === draft.hash
      ? []
      : ['The file has changed since this release. Only the draft has the change, until you raise version.'];
  }

  private async breaks(tx: Sql, { draftId, onlineId }: ProjectRow, version: string): Promise<string[]> {
    const online = onlineId && (await this.versions.of(tx, onlineId));
    if (!online || Number.parseInt(version, 10) > Number.parseInt(online.target, 10)) return [];
    return breakingChanges(online.definition, (await this.versions.of(tx, draftId)).definition);
  }

  private async publish(tx: Sql, project: ProjectRow, version: string, principal: Principal): Promise<void> {
    const pins = await this.pinsOf(tx, await this.versions.of(tx, project.draftId));
    const { id } = onlyRow(
      await tx.query<{ id: number }>(
        `insert into signoff.project_versions (project_id, number, version, hash, definition, source, pins)
         select $1, ${NEXT_NUMBER}, $3, hash, definition, source, $4 from signoff.project_versions where id = $2
         returning id`,
        [project.id, project.draftId, version, JSON.stringify(pins)],
      ),
    );
    await tx.query('update signoff.projects set online_id = $2 where id = $1', [project.id, id]);
    await announce(tx, principal, 'release.created', { projectId: project.id, version, pins });
  }

  /** A process that is not deployed yet, or whose code a run computes, cannot be pinned, and is taken at its newest. */
  private async pinsOf(tx: Sql, { definition }: ProjectVersion): Promise<Record<string, number>> {
    const pins = new Map<string, number>();
    const pending = definition.entrypoints.map(({ graphId }) => graphId);
    for (const graphId of pending) {
      for (const code of calledCodes(await this.graphs.of(tx, graphId))) {
        const process = pins.has(code) ? undefined : await publishedVersion(tx, code);
        if (!process) continue;
        pins.set(code, process.version);
        pending.push(process.graphId);
      }
    }
    return Object.fromEntries(pins);
  }
}

function calledCodes({ nodes }: Graph): string[] {
  return nodes.flatMap((node) =>
    node.kind === 'child' && !node.projectId && node.processCode.kind === 'literal'
      ? [String(node.processCode.value)]
      : [],
  );
}
