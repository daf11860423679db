import { type Principal, SYSTEM } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { ownedByFolder, SignoffError } from '../base/errors.js';
import { type Problem, Report } from '../base/problems.js';
import { quote } from '../base/wording.js';
import { ConfigError } from '../config/load.js';
import type { FolderProject } from '../config/projects.js';
import { lockFor, onlyRow, type Sql } from '../db/database.js';
import type { Graph } from '../engine/model/graph.js';
import { calledCode } from '../engine/model/node.js';
import { topologyOf } from '../engine/nodes/index.js';
import type { Graphs } from '../processes/graphs.js';
import { publishedVersion, reviseDefinitions } from '../processes/store.js';
import { breakingChanges } from './breaking-changes.js';
import { compiledHash, saveDraft } from './drafts.js';
import {
  findProject,
  findRelease,
  NEXT_NUMBER,
  type ProjectRow,
  type ProjectVersion,
  type ProjectVersions,
  recordChange,
  releasesOf,
  sourceOf,
} from './projects.js';

export async function setOnline(
  tx: Sql,
  projectId: string,
  version: string,
  principal: Principal,
): Promise<void> {
  await lockFor(tx, 'definitions');
  await findProject(tx, projectId);
  const id = await findRelease(tx, projectId, version);
  await tx.query('update signoff.projects set online_id = $2 where id = $1', [projectId, id]);
  await recordChange(tx, principal, 'release.online', { projectId, version });
}

/** Records the version that a project's file names, and returns the one that it named before. */
async function swapFileVersion(tx: Sql, projectId: string, version: string): Promise<string | null> {
  const { before } = onlyRow(
    await tx.query<{ before: string | null }>(
      `update signoff.projects p set file_version = $2 from signoff.projects earlier
       where p.id = $1 and earlier.id = $1 returning earlier.file_version as before`,
      [projectId, version],
    ),
  );
  return before;
}

/** Turns drafts into releases. */
export class Publisher {
  constructor(
    private readonly versions: ProjectVersions,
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

  /**
   * Publishes the config folder's projects, and unpublishes those that it no longer has. Returns warnings for their
   * authors.
   */
  async apply(tx: Sql, definitions: FolderProject[]): Promise<Problem[]> {
    const report = new Report();
    for (const project of definitions) {
      const { file: _, ...definition } = project;
      await saveDraft(tx, definition, 'folder', SYSTEM);
      if (project.version) await this.applyVersion(tx, project, project.version, report);
    }
    if (report.errors.length > 0) throw new ConfigError(report.errors);
    const removed = await tx.query<{ projectId: string }>(
      `update signoff.projects set published = false
       where owner = 'folder' and published and id <> all($1) returning id as "projectId"`,
      [definitions.map(({ id }) => id)],
    );
    await reviseDefinitions(tx);
    await audit(
      tx,
      SYSTEM,
      removed.map((details) => ({ type: 'release.project_unpublished', details })),
    );
    return report.warnings;
  }

  /**
   * A project's file has an effect only when its `version` changes: a new version is released, and an existing one is
   * put online. Until then, whatever the API has put online stays.
   */
  private async applyVersion(
    tx: Sql,
    project: FolderProject,
    version: string,
    report: Report,
  ): Promise<void> {
    const { id, file } = project;
    const problem = (message: string): Problem =>
      file.atVersion(`Project ${quote(id)}, version ${version}: ${message}`);
    const row = await findProject(tx, id);
    const releases = await releasesOf(tx, id);
    const release = releases.find((other) => other.version === version);
    const before = await swapFileVersion(tx, id, version);
    if (!release) {
      for (const change of await this.breaks(tx, row, version))
        report.warnings.push(problem(`It breaks callers without a new major number. ${change}`));
      return this.publish(tx, row, version, SYSTEM);
    }
    const isOnline = release.id === row.onlineId;
    // If the file's earlier version was not recorded, it is taken to be unchanged if it is the online or the newest
    // release.
    const isSameVersion = before
      ? before === version
      : isOnline || (release === releases[0] && !!row.onlineId);
    if (hasContentOf(project, await sourceOf(tx, release))) {
      if (!isSameVersion && !isOnline) await setOnline(tx, id, version, SYSTEM);
    } else if (isSameVersion) {
      const message =
        'The file has changed since this release. Only the draft has the change, until you raise version.';
      report.warnings.push(problem(message));
    } else {
      const cause = `This version was released at ${release.releasedAt.toISOString()} with other content, and a release never changes.`;
      const remedy =
        'To put it online, restore the file as it was then. To release this content, give it a new version.';
      report.errors.push(problem(`${cause} ${remedy}`));
    }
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
    await recordChange(tx, principal, 'release.created', { projectId: project.id, version, pins });
  }

  /**
   * Pins the version of every process that a release calls. One that is not deployed yet, or whose code is computed
   * at run time, cannot be pinned, and its newest version is called.
   */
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

function calledCodes(graph: Graph): string[] {
  return topologyOf(graph).nodes.flatMap(
    ({ child }) => (child && !child.projectId && calledCode(child)) || [],
  );
}

/**
 * Whether a file means the same as a release's source. Both are compiled now, so the compiler that made the release
 * does not matter, nor do comments, layout or defaults that are written out.
 */
function hasContentOf({ file, ...project }: FolderProject, releasedSource: string): boolean {
  if (releasedSource === project.source) return true;
  const released = file.compile(releasedSource);
  return released !== undefined && compiledHash(released) === compiledHash(project);
}
