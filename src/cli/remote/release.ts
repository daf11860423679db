import {
  getProject,
  listProjects,
  releaseProject,
  setOnlineVersion,
} from '../../../generated/client/index.js';
import { collectPages, type Remote } from './api-client.js';

export async function create(
  { api, terminal }: Remote,
  projectId: string,
  version: string,
  { force }: { force?: boolean },
): Promise<void> {
  const { data } = await releaseProject({ ...api, path: { projectId }, body: { version, force } });
  terminal.result(data, [
    `${data.projectId} ${data.version} is released, and online.`,
    ...retiredLines(data.retires),
  ]);
}

export async function online({ api, terminal }: Remote, projectId: string, version: string): Promise<void> {
  const { data } = await setOnlineVersion({ ...api, path: { projectId }, body: { version } });
  terminal.result(data, [
    `${data.projectId} ${data.version} is online. Open sessions and runs keep their version.`,
    ...retiredLines(data.retires),
  ]);
}

export function retiredLines(retires: (string | number)[] = []): string[] {
  return retires.length > 0 ? [`It retires ${retires.join(', ')}, whose approvals differ.`] : [];
}

export async function list(remote: Remote, projectId?: string): Promise<void> {
  if (projectId === undefined) return projects(remote);
  const { data } = await getProject({ ...remote.api, path: { projectId } });
  remote.terminal.list(
    data.releases.map((release) => ({ ...release, online: release.version === data.online })),
    {
      VERSION: (release) => release.version,
      RELEASED: (release) => release.releasedAt,
      ONLINE: (release) => (release.online ? 'yes' : undefined),
    },
    `${data.projectId} has only a draft.`,
  );
}

async function projects({ api, terminal }: Remote): Promise<void> {
  terminal.list(
    await collectPages((query) => listProjects({ ...api, query })),
    {
      PROJECT: (project) => project.projectId,
      ONLINE: (project) => project.online,
      OWNER: (project) => project.owner,
      NAME: (project) => project.name,
    },
    'This key sees no project.',
  );
}
