import { keepPreviousData, useQuery } from '@tanstack/react-query';
import type { ReactElement } from 'react';
import { Link, useParams } from 'react-router';
import {
  answer,
  cancelProcess,
  getProcessInstance,
  getRunDiagram,
  getRunPath,
  type Run,
  retryRun,
  type Values,
} from '../api.js';
import { badField } from '../api-error.js';
import { readDirections, WayChoice } from '../forms/directions.js';
import { textOf } from '../forms/entries.js';
import { TextArea } from '../forms/field.js';
import { parseExactly } from '../forms/json.js';
import { Diagram } from '../parts/diagram.js';
import { refusalOf } from '../parts/refusal.js';
import { RunHistory } from '../parts/run-history.js';
import { RunOutcome } from '../parts/run-outcome.js';
import { RunWrites } from '../parts/run-writes.js';
import { sourceName } from '../parts/runs.js';
import { Due, holdersOf } from '../parts/tasks.js';
import { useMe } from '../session.js';
import { Ask } from '../ui/dialog.js';
import { Loaded } from '../ui/loaded.js';
import { Card, Notice, Page } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { Data, Facts } from '../ui/values.js';
import { Status, Time } from '../ui/words.js';

/** Only the run itself is asked for this often. Its path and its events are asked for when it has changed. */
const REFRESH_MS = 3000;

export function RunPage(): ReactElement {
  const path = { processInstanceId: Number(useParams().id) };
  const query = useQuery({
    queryKey: ['run', path],
    queryFn: () => answer(getProcessInstance({ path })),
    refetchInterval: ({ state }) => !!state.data && !state.data.endedAt && REFRESH_MS,
  });
  const run = query.data;
  return (
    <Page
      title={run?.appInstanceId ?? 'Run'}
      about={
        run && (
          <>
            <Status of={run.status} /> <Origin run={run} />
          </>
        )
      }
      actions={run && <RunActions run={run} />}
    >
      <Loaded query={query} missing="There is no such run, or it is not yours to see.">
        {(loaded) => <RunDetails run={loaded} />}
      </Loaded>
    </Page>
  );
}

function Origin({ run: { projectId, entrypointId, processCode, version } }: { run: Run }): ReactElement {
  if (projectId) return <Link to={`/projects/${projectId}`}>{entrypointId}</Link>;
  return (
    <Link
      to={`/processes/${encodeURIComponent(processCode)}?version=${version}`}
    >{`${processCode}, version ${version}`}</Link>
  );
}

function RunDetails({ run }: { run: Run }): ReactElement {
  const { processInstanceId, variables = {}, parentProcessInstanceId: parent } = run;
  const path = { processInstanceId };
  const stage = JSON.stringify(run);
  const diagram = useQuery({
    queryKey: ['run diagram', path],
    queryFn: () => answer(getRunDiagram({ path })),
    staleTime: 'static',
  });
  const marks = useQuery({
    queryKey: ['path', stage],
    queryFn: () => answer(getRunPath({ path })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  // With no open task to tell of it, a refusal that stands shows only as a stopped step in a run that goes on.
  const goesOnRefused = !run.endedAt && !run.incidents && !!marks.data?.stopped.length;
  const isRefused = run.status === 'refused' || !!refusalOf(run) || goesOnRefused;
  return (
    <>
      {run.incidents?.map(({ activityId, message }) => (
        <Notice key={`${activityId} ${message}`} tone="bad">
          {message}
        </Notice>
      ))}
      <RunOutcome run={run} drawing={diagram.data} marks={marks.data} />
      <RunWrites run={run} stage={stage} />
      <Loaded query={diagram}>
        {(drawing) => <Diagram drawing={drawing} marks={marks.data} isRefused={isRefused} />}
      </Loaded>
      {marks.error && <Loaded query={marks}>{() => null}</Loaded>}
      <div className="columns">
        <div>
          {!run.endedAt && <Waits run={run} />}
          <RunHistory runId={run.runId} stage={stage} />
        </div>
        <div>
          <Card title="Run">
            <Facts
              of={[
                ['Started by', `${run.startedBy}, through ${sourceName(run.source)}`],
                ['Started', <Time key="start" at={run.startedAt} />],
                ['Ended', run.endedAt && <Time key="end" at={run.endedAt} />],
                ['Ended at', run.endActivityName],
                [
                  'Called by',
                  parent && (
                    <Link key="parent" to={`/runs/${parent}`}>
                      Run {parent}
                    </Link>
                  ),
                ],
                ['Run id', run.runId],
              ]}
            />
          </Card>
          {Object.keys(variables).length > 0 && (
            <Card title="Data">
              <Data values={variables} />
            </Card>
          )}
        </div>
      </div>
    </>
  );
}

function Waits({ run: { openTasks, waitingFor = [] } }: { run: Run }): ReactElement | undefined {
  if (openTasks.length + waitingFor.length === 0) return undefined;
  return (
    <Card title="Waiting for">
      {openTasks.length > 0 && (
        <Table
          rows={openTasks}
          keyOf={(task) => task.taskId}
          columns={[
            { title: 'Task', cell: ({ taskId, title }) => <Link to={`/tasks/${taskId}`}>{title}</Link> },
            { title: 'For', cell: holdersOf },
            { title: 'Due', kind: 'wide', cell: (task) => <Due task={task} /> },
          ]}
        />
      )}
      <Facts
        of={waitingFor.map(({ activityId, type, message, at }) => [
          activityId,
          at ? (
            <Time key={at} at={at} />
          ) : message ? (
            `The message “${message}”`
          ) : type === 'call' ? (
            'A call'
          ) : (
            'A run that it called'
          ),
        ])}
      />
    </Card>
  );
}

function variablesIn(form: FormData): Values {
  const parsed = parseExactly(textOf(form, 'variables') ?? '{}');
  if (typeof parsed === 'object' && parsed !== null && !Array.isArray(parsed)) return { ...parsed };
  throw badField('variables', 'must be JSON, such as {"amount": 80}.');
}

function RunActions({ run }: { run: Run }): ReactElement {
  const me = useMe();
  const { userId } = me;
  const path = { processInstanceId: run.processInstanceId };
  const retry = (form: FormData, requestId: string): Promise<unknown> =>
    answer(
      retryRun({ path, body: { userId, variables: variablesIn(form), requestId, ...readDirections(form) } }),
    );
  const cancel = (form: FormData, requestId: string): Promise<unknown> =>
    answer(cancelProcess({ path, body: { userId, comment: textOf(form, 'comment'), requestId } }));
  return (
    <>
      {run.incidents?.some(({ writeId }) => !writeId) && me.can('admin') && (
        <Ask label="Retry" tone="primary" action={retry}>
          <p>The step that is stuck is tried again.</p>
          <TextArea
            name="variables"
            label="Variables to correct first"
            hint="As JSON. Leave it empty to change none."
          />
          <WayChoice />
        </Ask>
      )}
      {!run.endedAt && (me.can('admin') || userId === run.startedBy) && (
        <Ask label="Cancel run" tone="danger" action={cancel}>
          <p>This ends the run for good, with its tasks, timers and child runs.</p>
          <TextArea name="comment" label="Comment" />
        </Ask>
      )}
    </>
  );
}
