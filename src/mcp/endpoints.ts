import { assertProject, type Principal } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import { quote } from '../base/wording.js';
import { findProject } from '../projects/projects.js';
import { type Backend, generalMenu, projectMenu, type ToolList } from './tool-lists.js';
import type { Session, SessionScope } from './transport/sessions.js';

/** `/mcp`, or a project's endpoint at one target. */
export interface Endpoint {
  door: SessionScope;
  /** Without a session, the target is resolved now. */
  menu(session?: Session): Promise<{ menu: ToolList; projectVersionId?: number }>;
}

export function generalVenue(backend: Backend): Endpoint {
  const menu = generalMenu(backend);
  return { door: { transport: 'http' }, menu: async () => ({ menu }) };
}

/** Checks, for each request anew, that there is such a project and that the key may use it. */
export async function projectVenue(
  backend: Backend,
  principal: Principal,
  id: string,
  asked: unknown,
): Promise<Endpoint> {
  const { database, versions, catalog } = backend;
  const [projectId, target] = [
    id.toLowerCase().replaceAll('\0', ' '),
    String(asked || 'latest').replaceAll('\0', ' '),
  ];
  const project = await findProject(database, projectId);
  const current = await versions.of(database, (target !== 'draft' && project.onlineId) || project.draftId);
  const { projectType } = current.definition;
  if (projectType !== 'workflow')
    throw new SignoffError(
      'not_found',
      `The project is of the type ${quote(projectType)}. Only a workflow has an MCP endpoint.`,
    );
  catalog.authorize(catalog.find('startWorkflowRun'), principal);
  assertProject(principal, projectId);
  return {
    door: { transport: 'http', projectId, target },
    async menu(session) {
      const pinned = session?.projectVersionId;
      const version = await (pinned
        ? versions.of(database, pinned)
        : versions.resolve(database, project, target));
      return { menu: projectMenu(backend, version), projectVersionId: version.id };
    },
  };
}
