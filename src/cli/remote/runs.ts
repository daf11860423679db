import {
  cancelProcess,
  getProcessInstance,
  getRunningTasks,
  getTask,
  getWorkflowRun,
  type ListRunsData,
  listRuns,
  type Run,
  retryRun,
  runProcess,
  type Task,
} from '../../../generated/client/index.js';
import { StartError } from '../../base/errors.js';
import { mapValues } from '../../base/values.js';
import { quote, quoteAll } from '../../base/wording.js';
import { fieldsSchema } from '../../schema/fields.js';
import { readArguments } from './arguments.js';
import { collect, type Remote } from './remote.js';
import { type Cell, facts, jsonLines, type Screen } from './screen.js';

const TASK_COLUMNS: Record<string, (task: Task) => Cell> = {
  TASK: (task) => task.taskId,
  RUN: (task) => task.processInstanceId,
  KIND: (task) => task.kind,
  FOR: (task) => [...task.users, ...task.roles.map((role) => `role:${role}`)].join() || undefined,
  FIELDS: (task) => Object.keys(task.fields).join() || undefined,
  TITLE: (task) => task.title,
};

export interface RunOptions {
  project?: string;
  comment?: string;
  file?: string;
}

export interface ListOptions extends Pick<NonNullable<ListRunsData['query']>, 'status' | 'startedBy'> {
  process?: string;
  project?: string;
  limit: number;
  all?: boolean;
}

export async function list({ api, screen }: Remote, options: ListOptions): Promise<void> {
  const { status, startedBy, process: processCode, project: projectId } = options;
  const filter = { status, startedBy, processCode, projectId };
  const most = options.all ? Number.POSITIVE_INFINITY : options.limit;
  const runs = await collect((page) => listRuns({ ...api, query: { ...filter, ...page } }), most + 1);
  screen.list(
    runs.slice(0, most),
    {
      RUN: (run) => run.processInstanceId,
      STATUS: (run) => run.status,
      PROCESS: nameOf,
      STARTED: (run) => run.startedAt,
      BY: (run) => run.startedBy,
      RECORD: (run) => run.appInstanceId,
    },
    'There is no such run.',
  );
  if (runs.length > most) screen.note(`These are the newest ${most}. For more, use --limit or --all.`);
}

export async function show(remote: Remote, id: string, options: RunOptions): Promise<void> {
  const { data } = await getProcessInstance({ ...remote.api, path: await pathOf(remote, id, options) });
  const variables = Object.keys(data.variables ?? {}).length > 0 ? ['', ...jsonLines(data.variables)] : [];
  remote.screen.result(data, [...linesOf(data, remote.screen), ...variables]);
}

export async function cancel(remote: Remote, id: string, options: RunOptions): Promise<void> {
  const path = await pathOf(remote, id, options);
  const { data } = await cancelProcess({ ...remote.api, path, body: { comment: options.comment } });
  remote.screen.result(data, linesOf(data, remote.screen));
}

export async function retry(remote: Remote, id: string, pairs: string[], options: RunOptions): Promise<void> {
  const body = { variables: readArguments({}, pairs, options.file) };
  const { data } = await retryRun({ ...remote.api, path: await pathOf(remote, id, options), body });
  remote.screen.result(data, linesOf(data, remote.screen));
  if (data.status === 'incident') remote.screen.fail('The run is still an incident.');
}

export async function tasks({ api, screen }: Remote): Promise<void> {
  screen.list(await collect((query) => getRunningTasks({ ...api, query })), TASK_COLUMNS, 'No task is open.');
}

export async function answer(
  { api, screen }: Remote,
  taskId: number,
  pairs: string[],
  { agree, refuse, comment, file }: RunOptions & { agree?: boolean; refuse?: boolean },
): Promise<void> {
  const path = { taskId };
  const { data: task } = await getTask({ ...api, path });
  const variables = readArguments(fieldsSchema(mapValues(task.fields, Object)), pairs, file);
  // To the server no decision means agreed, and a command that was left unfinished must not agree.
  if (!agree && !refuse && !(task.kind === 'ask' && Object.keys(variables).length > 0)) {
    const fields = quoteAll(Object.keys(task.fields));
    const need =
      task.kind === 'ask'
        ? `asks for ${fields}. Give key=value, or --agree to give none`
        : 'is a decision. Add --agree or --refuse';
    throw new StartError(`${quote(task.title)} ${need}.`);
  }
  const approvalStatus = refuse ? 'refused' : 'agreed';
  const { data } = await runProcess({ ...api, path, body: { approvalStatus, comment, variables } });
  screen.result(data, linesOf(data, screen));
}

/** A run has two ids, and the API finds it by its runId only within a project. */
async function pathOf(
  { api }: Remote,
  id: string,
  { project }: RunOptions,
): Promise<{ processInstanceId: number }> {
  if (/^\d+$/.test(id)) return { processInstanceId: Number(id) };
  if (!project)
    throw new StartError(
      `Give a run's number, as "signoff runs list" shows it, or its runId with --project.`,
    );
  const { data } = await getWorkflowRun({ ...api, path: { projectId: project, runId: id } });
  return { processInstanceId: data.processInstanceId };
}

function nameOf({ projectId, entrypointId, processCode }: Run): string {
  return projectId ? `${projectId}/${entrypointId}` : processCode;
}

function linesOf(run: Run, screen: Screen): string[] {
  const waits = run.waitingFor?.map(({ type, activityId, message, at }) =>
    [type, message ?? at, `(${activityId})`].filter(Boolean).join(' '),
  );
  const summary = facts({
    Run: `${run.processInstanceId} (${run.runId})`,
    Process: nameOf(run),
    Record: run.appInstanceId,
    Status: run.status,
    Started: `${run.startedAt} by ${run.startedBy}`,
    Ended: run.endedAt,
    'Last decision': run.approvalStatus,
    'Waiting for': waits?.join(', ') || undefined,
  });
  return [
    ...summary,
    ...(run.incidents ?? []).map(({ code, message }) => `Incident (${code}): ${message}`),
    ...(run.warnings ?? []).map((warning) => `Warning: ${warning}`),
    ...(run.openTasks.length > 0 ? ['', ...screen.table(run.openTasks, TASK_COLUMNS)] : []),
  ];
}
