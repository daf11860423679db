import { useQuery } from '@tanstack/react-query';
import type { ReactElement } from 'react';
import { useNavigate } from 'react-router';
import { dataOf, type GetProjectResponse, getProject, startWorkflowRun } from '../api.js';
import { Controls } from '../forms/controls.js';
import { readControls } from '../forms/read-controls.js';
import { upload } from '../forms/uploads.js';
import { useMe } from '../sign-in.js';
import { FormDialog } from '../ui/form-dialog.js';
import { Loaded } from '../ui/loading.js';
import { Card } from '../ui/page.js';
import { useTarget } from './project-target.js';

export function Entrypoints({ project }: { project: GetProjectResponse }): ReactElement {
  const me = useMe();
  const navigate = useNavigate();
  const path = { projectId: project.projectId };
  const [chosen, control] = useTarget(project);
  const query = useQuery({
    queryKey: ['entrypoints', path, chosen],
    queryFn: () => dataOf(getProject({ path, query: { target: chosen } })),
  });
  return (
    <>
      <div className="filters">{control}</div>
      <Loaded query={query}>
        {({ entrypoints, target }) =>
          entrypoints.map(({ id, title, description, parameters }) => {
            const start = async (form: FormData, requestId: string, first: FormData): Promise<void> => {
              const body = {
                entrypointId: id,
                target,
                userId: me.userId,
                input: await readControls({ form, first, upload }, parameters),
                requestId,
              };
              const run = await dataOf(startWorkflowRun({ path, body }));
              if (run.alreadyRunning)
                throw new Error(
                  `Nothing was started: the run ${run.runId} has the same key, and has not ended.`,
                );
              await navigate(`/runs/${run.processInstanceId}`);
            };
            const trial = (
              <FormDialog label="Try it" title={title} confirm="Start a run" tone="primary" action={start}>
                <p>
                  This starts a real run of {target === 'draft' ? 'the draft' : target}, as {me.userId}.
                </p>
                <Controls fields={parameters} />
              </FormDialog>
            );
            return (
              <Card key={`${target} ${id}`} title={title} actions={me.can('runs.create') && trial}>
                <p>{description}</p>
                <code>
                  {id}({Object.keys(parameters).join(', ')})
                </code>
              </Card>
            );
          })
        }
      </Loaded>
    </>
  );
}
