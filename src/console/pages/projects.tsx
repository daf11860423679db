import type { ReactElement } from 'react';
import { Link } from 'react-router';
import { listProjects } from '../api.js';
import { Paged } from '../ui/loading.js';
import { Page } from '../ui/page.js';
import { Table } from '../ui/table.js';

export function ProjectsPage(): ReactElement {
  return (
    <Page title="Projects">
      <div className="card flush">
        <Paged
          name={['projects']}
          load={(query) => listProjects({ query })}
          empty="There is no project that your key may use."
        >
          {(projects) => (
            <Table
              rows={projects}
              keyOf={(project) => project.projectId}
              columns={[
                {
                  title: 'Project',
                  cell: ({ projectId, name, description }) => (
                    <>
                      <Link to={`/projects/${projectId}`}>{name}</Link>
                      <small>{description}</small>
                    </>
                  ),
                },
                {
                  title: 'Defined in',
                  kind: 'wide',
                  cell: ({ owner }) => (owner === 'api' ? 'The API' : 'The config folder'),
                },
                { title: 'Online', cell: ({ online }) => online ?? 'No release' },
              ]}
            />
          )}
        </Paged>
      </div>
    </Page>
  );
}
