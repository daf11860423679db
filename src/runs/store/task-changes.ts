import type { Cte } from '../../db/statements.js';
import type { StepResult } from '../../engine/flow/step.js';
import type { Action, Event, OpenTask, Shown } from '../../engine/model/events.js';
import type { RunRow } from './run-rows.js';
import { SAVED } from './save-run.js';
import type { TaskRow } from './task-rows.js';

const STATES: Record<Action, TaskRow['state']> = {
  agreed: 'completed',
  refused: 'completed',
  submitted: 'completed',
  withdrawn: 'withdrawn',
  sent_back: 'sent_back',
  rejected: 'rejected',
  delegated: 'delegated',
  reassigned: 'reassigned',
  signer_added: 'open',
};

/** What the parts return: the tasks that are new, and those that were open before. */
export type SavedTasks = Partial<
  Record<'created' | 'earlier', { number: number; id: number; created_at: string }[] | null>
>;

function closingOf(event: Event): { number: number; state: string; actor?: string; shown?: Shown }[] {
  if (event.type === 'task.cancelled') return [{ number: event.task, state: 'cancelled' }];
  if (event.type !== 'task.acted' || STATES[event.action] === 'open') return [];
  return [{ number: event.task, state: STATES[event.action], actor: event.userId, shown: event.shown }];
}

/** Makes the task rows follow a step's events. No two of the parts write the same row. */
export function taskParts({ events, tasks }: Pick<StepResult, 'events' | 'tasks'>): Cte[] {
  const tasksOf = (type: 'task.created' | 'task.updated'): OpenTask[] =>
    events.flatMap((event) => (event.type === type ? [event.task] : []));
  const [closed, updated, created] = [
    events.flatMap(closingOf),
    tasksOf('task.updated'),
    tasksOf('task.created'),
  ];
  const parts: (Cte | false)[] = [
    closed.length > 0 && {
      name: 'closed',
      text: `update signoff.tasks t set state = c.state, acted_by = c.actor, shown = coalesce(c.shown, t.shown), closed_at = signoff.now()
        from ${SAVED}, json_to_recordset($1) as c (number integer, state text, actor text, shown json)
        where t.run_id = ${SAVED}.id and t.number = c.number`,
      values: [JSON.stringify(closed)],
    },
    updated.length > 0 && {
      name: 'updated',
      text: `update signoff.tasks t set task = u, barred = array(select json_array_elements_text(u->'barred'))
        from ${SAVED}, json_array_elements($1) as u where t.run_id = ${SAVED}.id and t.number = (u->>'number')::integer`,
      values: [JSON.stringify(updated)],
    },
    created.length > 0 && {
      name: 'created',
      text: `insert into signoff.tasks (run_id, number, users, roles, barred, task)
        select ${SAVED}.id, f.number, f.users, f.roles, f.barred, task
        from ${SAVED}, json_array_elements($1) as task,
          json_to_record(task) as f (number integer, users text[], roles text[], barred text[])
        order by f.number returning number, id, created_at`,
      values: [JSON.stringify(created)],
      isReturned: true,
    },
    tasks.length > created.length && {
      name: 'earlier',
      text: `select t.number, t.id, t.created_at from signoff.tasks t, ${SAVED}
        where t.run_id = ${SAVED}.id and t.closed_at is null`,
      values: [],
      isReturned: true,
    },
  ];
  return parts.filter((part) => !!part);
}

/** The rows of the tasks that are open after the step, oldest first, with no need to read them back. */
export function openRowsOf(run: RunRow, { tasks }: StepResult, { created, earlier }: SavedTasks): TaskRow[] {
  const { id: processInstanceId, processCode, appInstanceId, startedBy } = run;
  const open = new Map(tasks.map((task) => [task.number, task]));
  const rows = [...(earlier ?? []), ...(created ?? [])].flatMap(({ number, id, created_at }): TaskRow[] => {
    const task = open.get(number);
    const life = { state: 'open', createdAt: new Date(created_at), closedAt: null, actedBy: null } as const;
    return task ? [{ id, processInstanceId, processCode, appInstanceId, startedBy, task, ...life }] : [];
  });
  return rows.sort((a, b) => a.id - b.id);
}
