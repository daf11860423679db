import type { CallToolResult } from '@modelcontextprotocol/server';
import type { components } from '../../../generated/api.js';
import type { SignoffError } from '../../base/errors.js';
import { own } from '../../base/values.js';
import { cut, quote, quoteAll } from '../../base/wording.js';
import { PLAIN_WORDS } from '../../engine/rules/writes/incidents.js';
import type { TaskRow } from '../../runs/store/task-rows.js';
import { LONGEST_MESSAGE } from '../../runs/views/run-views.js';
import type { WorkflowRun } from '../../runs/views/workflow-views.js';
import { pendingInputOf, STEP_FAILED } from '../../runs/views/workflow-views.js';

export type ToolResult = components['schemas']['ToolResult'];
/** What every result of one call begins with. */
export type Head = Pick<ToolResult, 'runId' | 'status' | 'entrypointId' | 'entrypointTitle'>;

/** The same JSON as text and as structure. */
export function structured(value: object, isError = false): CallToolResult {
  return {
    content: [{ type: 'text', text: JSON.stringify(value) }],
    structuredContent: { ...value },
    ...(isError && { isError }),
  };
}

/** No structuredContent: clients of the 1.x SDK would hold it against the tool's outputSchema. */
export function toolError({ code, message, details }: SignoffError, traceId?: string): CallToolResult {
  // A model can put any other error right by itself, and has no use for the id.
  const isOurs = code === 'internal' || code === 'unavailable';
  const error = { code, message, ...details, traceId: isOurs ? traceId : undefined };
  return { isError: true, content: [{ type: 'text', text: JSON.stringify({ error }) }] };
}

function headOf({ runId, status, entrypointId, entrypointTitle }: Head): Head {
  return { runId, status, entrypointId, entrypointTitle };
}

export function failure(head: Head, error: NonNullable<ToolResult['error']>): ToolResult {
  const { code, message, errCode, refusal, output, pendingInput } = error;
  return {
    ...headOf(head),
    error: { code, message: cut(message, LONGEST_MESSAGE), errCode, refusal, output, pendingInput },
  };
}

export function ending(run: WorkflowRun): ToolResult {
  const { error, effectsNotUndone } = run;
  return error ? { ...failure(run, error), effectsNotUndone } : { ...headOf(run), output: run.output };
}

export function stuck(head: Head, incidents: { code: string }[]): ToolResult {
  const code = incidents.map((incident) => incident.code).find((one) => own(PLAIN_WORDS, one));
  if (code) return failure(head, { code, message: `${PLAIN_WORDS[code]} Give them the runId.` });
  const message =
    'The run is stuck until an administrator puts it right, and then goes on. Give them the runId, and do not call this tool again.';
  return failure(head, { code: 'workflow_failed', message, errCode: STEP_FAILED });
}

export function waitingForCaller(head: Head, row: TaskRow, limit?: number): ToolResult {
  const cause = limit
    ? `one call asks at most ${limit} questions (limits.questionsPerCall)`
    : 'that was not done in a form here';
  const message =
    `The run waits for the person to answer ${quote(row.task.title)}, and ${cause}. ` +
    'Tell them, and do not call this tool again: the run goes on once the task in pendingInput is answered.';
  return failure(head, { code: 'interaction_required', message, pendingInput: pendingInputOf(row) });
}

export function waitingForOthers(head: Head, row: TaskRow, isAsync: boolean): ToolResult {
  const pendingInput = pendingInputOf(row);
  if (isAsync) return { ...headOf(head), status: 'waiting_for_input', pendingInput };
  const { users, roles, title } = row.task;
  const holders = [users.length > 0 && quoteAll(users), roles.length > 0 && `the role ${quoteAll(roles)}`];
  const message =
    'The run has started and waits for someone else, so do not call this tool again. ' +
    `Tell the person that ${quote(title)} is with ${holders.filter(Boolean).join(' or ') || 'an administrator'}.`;
  return failure(head, { code: 'interaction_required', message, pendingInput });
}
