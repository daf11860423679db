import { can, type Principal } from '../access/principal.js';
import { cursorKey, type Page, type Paging, pageOf } from '../db/page.js';
import type { Actor } from '../engine/model/commands.js';
import { traceOf } from '../runs/store/audit-rows.js';
import type { RunRow } from '../runs/store/run-rows.js';
import { doneRows, type TaskRow, type TaskView, todoRows } from '../runs/store/task-rows.js';
import { ownVisibilityOf } from '../runs/store/visibility.js';
import type { HandlersFor, Services } from './services.js';

type Names = 'getRunningTasks' | 'getCompletedTasks' | 'getTask' | 'getApprovalTrace' | 'getNextSteps';

export function actorOf(principal: Principal, run: RunRow): Actor {
  const isStartersModel = principal.via === 'tool' && principal.keyId === run.keyId;
  return { userId: principal.userId, actsAsOthers: can(principal, 'users.act_as'), isStartersModel };
}

export function taskHandlers({ database, runs }: Services): HandlersFor<Names> {
  const page = (rows: TaskRow[], paging: Paging): Page<TaskView> =>
    pageOf(
      rows,
      paging,
      (row) => row.id,
      (row) => runs.views.task(row),
    );

  return {
    async getRunningTasks(input, { principal }) {
      const { people } = await runs.access(database, principal);
      return page(await todoRows(database, ownVisibilityOf(principal, people), input), input);
    },

    getCompletedTasks: async (input, { principal }) =>
      page(await doneRows(database, principal.userId, input), input),

    async getTask({ taskId }, { principal }) {
      const { row } = await runs.task(await runs.access(database, principal), taskId);
      return runs.views.task(row);
    },

    async getApprovalTrace(input, { principal }) {
      const run = await runs.ofTask(await runs.access(database, principal), input.taskId);
      return traceOf(database, run.runId, input);
    },

    async getNextSteps(input, { principal }) {
      const access = await runs.access(database, principal);
      const run = await runs.ofTask(access, input.taskId);
      const { approvalStatus: decision, variables } = input;
      const steps = await runs.preview(access, run, {
        task: run.taskNumber,
        actor: actorOf(principal, run),
        decision,
        variables,
      });
      const rest = [...steps.entries()].slice(Number(cursorKey(input, 'number') ?? -1) + 1);
      return pageOf(
        rest,
        input,
        ([index]) => index,
        ([, step]) => step,
      );
    },
  };
}
