import { useQuery } from '@tanstack/react-query';
import type { ReactElement } from 'react';
import { Route, Routes, useParams } from 'react-router';
import { dataOf, getProject } from '../api.js';
import { Entrypoints } from '../components/project-entrypoints.js';
import { ProjectMcp } from '../components/project-mcp.js';
import { QueueGates } from '../components/project-queue.js';
import { Releases } from '../components/project-releases.js';
import { RunList } from '../components/run-list.js';
import { Loaded } from '../ui/loading.js';
import { Page, Tabs } from '../ui/page.js';

export function ProjectPage(): ReactElement {
  const projectId = useParams().id ?? '';
  const query = useQuery({
    queryKey: ['project', projectId],
    queryFn: () => dataOf(getProject({ path: { projectId } })),
  });
  const at = `/projects/${projectId}`;
  return (
    <Page title={query.data?.name ?? 'Project'} about={query.data?.description}>
      <Loaded query={query}>
        {(project) => (
          <>
            <Tabs
              tabs={{
                [at]: 'Entrypoints',
                ...(project.projectType === 'workflow' && { [`${at}/mcp`]: 'MCP' }),
                [`${at}/runs`]: 'Runs',
                [`${at}/releases`]: 'Releases',
                [`${at}/queue`]: 'Queue',
              }}
            />
            <Routes>
              <Route path="*" element={<Entrypoints project={project} />} />
              <Route path="mcp" element={<ProjectMcp project={project} />} />
              <Route path="runs" element={<RunList filter={{ projectId }} />} />
              <Route path="releases" element={<Releases project={project} />} />
              <Route path="queue" element={<QueueGates project={project} />} />
            </Routes>
          </>
        )}
      </Loaded>
    </Page>
  );
}
