import {
  createKey,
  deleteKey,
  listKeys,
  listProjects,
  type Permission,
} from '../../../generated/client/index.js';
import { quote, suggest } from '../../base/wording.js';
import { collectPages, type Remote } from './api-client.js';

export interface KeyOptions {
  name?: string;
  permission?: Permission[];
  project?: string[];
  expires?: string;
}

/** Only the key goes to standard output, so that a script can capture it. */
export async function create({ api, terminal }: Remote, userId: string, options: KeyOptions): Promise<void> {
  const { name, permission: permissions, project: projects, expires } = options;
  const expiresAt = expires?.replace(/^\d{4}-\d\d-\d\d$/, '$&T00:00:00Z');
  const known = projects
    ? (await collectPages((query) => listProjects({ ...api, query }))).map(({ projectId }) => projectId)
    : [];
  const { data } = await createKey({ ...api, body: { userId, name, permissions, projects, expiresAt } });
  terminal.result(data, [String(data.key)]);
  terminal.note(`This is the key of ${userId}, and it is not shown again. Its id is ${data.id}.`);
  // Only a warning, since a key may be created before its project is deployed.
  for (const id of projects?.filter((given) => given !== '*' && !known.includes(given.toLowerCase())) ?? [])
    terminal.note(`warning: There is no project ${quote(id)} yet.${suggest(id, known)}`);
}

export async function list({ api, terminal }: Remote): Promise<void> {
  terminal.list(
    await collectPages((query) => listKeys({ ...api, query })),
    {
      ID: (key) => key.id,
      USER: (key) => key.userId,
      NAME: (key) => key.name,
      EXPIRES: (key) => key.expiresAt,
      PROJECTS: (key) => key.projects.join() || undefined,
      PERMISSIONS: (key) => key.permissions.join(),
    },
    'There are no account keys.',
  );
}

export async function revoke({ api, terminal }: Remote, id: string): Promise<void> {
  await deleteKey({ ...api, path: { id } });
  terminal.result({ id }, [`The key ${id} is revoked.`]);
}
