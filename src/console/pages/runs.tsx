import { useQuery } from '@tanstack/react-query';
import type { ReactElement } from 'react';
import { useSearchParams } from 'react-router';
import { answer, listProcesses, listProjects } from '../api.js';
import { RunFilter, RunList } from '../parts/runs.js';
import { Page } from '../ui/page.js';

const ALL = { query: { limit: 500 } };

export function RunsPage(): ReactElement {
  const [search] = useSearchParams();
  const processes = useQuery({ queryKey: ['all processes'], queryFn: () => answer(listProcesses(ALL)) });
  const projects = useQuery({ queryKey: ['all projects'], queryFn: () => answer(listProjects(ALL)) });
  const filter = {
    processCode: search.get('process') || undefined,
    projectId: search.get('project') || undefined,
  };
  return (
    <Page title="Runs">
      <RunList filter={filter}>
        <RunFilter
          name="process"
          label="Process"
          options={
            processes.data?.data.map(({ processCode, name }) => ({ value: processCode, label: name })) ?? []
          }
        />
        <RunFilter
          name="project"
          label="Project"
          options={
            projects.data?.data.map(({ projectId, name }) => ({ value: projectId, label: name })) ?? []
          }
        />
      </RunList>
    </Page>
  );
}
