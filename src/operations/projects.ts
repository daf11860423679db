import type { components } from '../../generated/api.js';
import { projectsOf } from '../access/principal.js';
import type { Sql } from '../db/database.js';
import { pageOf } from '../db/page.js';
import { saveDraft } from '../projects/drafts.js';
import { findProject, type ProjectRow, projectRows, releasesOf } from '../projects/projects.js';
import { gatesOf, loadOf, setGates } from '../projects/queue-gates.js';
import { setOnline } from '../projects/releases.js';
import { cannotStart } from '../projects/start-checks.js';
import { admitJob } from '../runs/jobs/payloads.js';
import type { HandlersFor, Services } from './services.js';

type Names =
  'listProjects' | 'getProject' | 'saveDraft' | 'releaseProject' | 'setOnlineVersion' | 'setQueueGates';
type ProjectView = components['schemas']['Project'];
type EntrypointView = Awaited<ReturnType<HandlersFor<Names>['getProject']>>['entrypoints'][number];

export function projectHandlers({
  database,
  directory,
  queue,
  versions,
  drafts,
  publisher,
  retirements,
  starts,
}: Services): HandlersFor<Names> {
  async function viewOf(sql: Sql, { id, owner, draftId, onlineId }: ProjectRow): Promise<ProjectView> {
    const { name, description, projectType } = (await versions.of(sql, draftId)).definition;
    const online = onlineId ? (await versions.of(sql, onlineId)).target : undefined;
    return { projectId: id, name, description, projectType, owner, online };
  }

  return {
    async listProjects(input, { principal }) {
      const rows = await projectRows(database, projectsOf(principal), input);
      const views = await Promise.all(rows.map((row) => viewOf(database, row)));
      return pageOf(
        views,
        input,
        (view) => view.projectId,
        (view) => view,
      );
    },

    async getProject({ projectId, target }, { principal }) {
      const project = await findProject(database, projectId);
      const version = await versions.resolve(
        database,
        project,
        target ?? (project.onlineId ? 'latest' : 'draft'),
      );
      const releases = await releasesOf(database, projectId);
      const entrypoints: EntrypointView[] = [];
      for (const { id, title, description, parameters } of version.definition.entrypoints) {
        const obstacle = await starts.obstacleToEntrypoint(database, principal, project, version, id);
        entrypoints.push({ id, title, description, parameters, ...cannotStart(obstacle) });
      }
      return {
        ...(await viewOf(database, project)),
        releases: releases.map(({ version, releasedAt }) => ({
          version,
          releasedAt: releasedAt.toISOString(),
        })),
        queue: { ...(await gatesOf(database, projectId)), ...(await loadOf(database, projectId)) },
        target: version.target,
        entrypoints,
      };
    },

    async saveDraft({ projectId, body }, { principal, write }) {
      const { definition, warnings } = await drafts.compile(
        database,
        projectId,
        body,
        await directory.people(),
      );
      return write(async (tx) => {
        await saveDraft(tx, definition, 'api', principal);
        return { projectId, warnings };
      });
    },

    releaseProject: ({ projectId, version, force = false }, { principal, write }) =>
      write(async (tx) => {
        const { projects } = await retirements.during(tx, principal, () =>
          publisher.release(tx, projectId, version, force, principal),
        );
        return { projectId, version, ...projects.get(projectId) };
      }),

    setOnlineVersion: ({ projectId, version }, { principal, write }) =>
      write(async (tx) => {
        const { projects } = await retirements.during(tx, principal, () =>
          setOnline(tx, projectId, version, principal),
        );
        return { projectId, version, ...projects.get(projectId) };
      }),

    setQueueGates: ({ projectId, paused, maxRunning, maxQueued }, { principal, write }) =>
      write(async (tx) => {
        const gates = await setGates(tx, projectId, { paused, maxRunning, maxQueued }, principal);
        await queue.send(tx, 'signals', [admitJob(projectId)]);
        return { ...gates, ...(await loadOf(tx, projectId)) };
      }),
  };
}
