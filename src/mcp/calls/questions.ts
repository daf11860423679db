import { randomUUID } from 'node:crypto';
import type { Principal } from '../../access/principal.js';
import { audit } from '../../audit/audit.js';
import { SignoffError } from '../../base/errors.js';
import { isValues } from '../../base/values.js';
import type { Catalog } from '../../catalog/catalog.js';
import type { Sql } from '../../db/database.js';
import type { TaskRow } from '../../runs/store/task-rows.js';
import type { WorkflowRun } from '../../runs/views/workflow-views.js';
import { fieldsOf } from '../../runs/views/workflow-views.js';
import { canShow, type Form, type FormStyle, formOf, valuesFrom } from './elicitation-forms.js';

/** A person who gives three answers that are not accepted is better off elsewhere. */
const MOST_FAULTS = 2;
const PREFIX = 'question-';

/** Where a call's questions stand. On 2026-07-28 the client carries it, signed, from one round to the next. */
export interface Tally {
  asked: number;
  faults: number;
}

/** The id of a request to the client. It is unique, so any replica can tell whose answer it has been given. */
export function newQuestionId(): string {
  return PREFIX + randomUUID();
}

export function isQuestionId(id: unknown): id is string {
  return typeof id === 'string' && new RegExp(`^${PREFIX}[0-9a-f-]{36}$`).test(id);
}

/** Puts a run's questions to the person behind one call, and gives the run what they answer. */
export class Questions {
  /** The person has closed a form, or cannot fill it in. No other is shown in this call. */
  private isOver = false;
  private fault?: string;

  constructor(
    private readonly catalog: Catalog,
    private readonly sql: Sql,
    private readonly principal: Principal,
    private readonly style: FormStyle | undefined,
    private readonly most: number,
    readonly tally: Tally = { asked: 0, faults: 0 },
  ) {}

  /** The number of questions that one call may ask, once it has. */
  limitReached(): number | undefined {
    return !this.fault && this.tally.asked >= this.most ? this.most : undefined;
  }

  /** The form for the first of the caller's own tasks that can be one. */
  async next({ runId }: WorkflowRun, own: TaskRow[]): Promise<{ row: TaskRow; form: Form } | undefined> {
    const { style, tally, fault } = this;
    if (!style || this.isOver || this.limitReached()) return undefined;
    const isQuestion = ({ task }: TaskRow): boolean => task.kind === 'ask' || task.kind === 'approve';
    const row = own.find((task) => isQuestion(task) && canShow(fieldsOf(task), style));
    if (!row) return undefined;
    if (!fault) tally.asked++;
    await this.record('asked', runId, row);
    return { row, form: formOf(row.task, fieldsOf(row), style, fault) };
  }

  /** `response` is the client's result of `elicitation/create`. Anything else counts as closing the form. */
  async answer({ projectId, runId }: WorkflowRun, row: TaskRow, response: unknown): Promise<void> {
    const { action, content } = isValues(response) ? response : { action: undefined, content: undefined };
    const give = (operation: string, more: object): Promise<object> =>
      this.catalog.invoke(
        operation,
        { projectId, runId, taskId: row.id, ...more },
        // The form may have been open for long, so the users are read anew.
        { ...this.principal, via: 'form', peopleRevision: undefined },
      );
    this.fault = undefined;
    try {
      if (action === 'accept') {
        await give('answerWorkflowRun', {
          values: valuesFrom(fieldsOf(row), isValues(content) ? content : {}),
        });
      } else if (action === 'decline') {
        const isApproval = row.task.kind === 'approve';
        await (isApproval
          ? give('answerWorkflowRun', { values: { approved: false } })
          : give('cancelWorkflowRun', {}));
      } else {
        this.isOver = true;
      }
      this.tally.faults = 0;
      await this.record(
        this.isOver ? 'dismissed' : action === 'accept' ? 'accepted' : 'declined',
        runId,
        row,
      );
    } catch (error) {
      if (!(error instanceof SignoffError) || error.code === 'unavailable') throw error;
      await this.record('rejected', runId, row, error.code);
      // Someone else was quicker, and the run has gone on with their answer.
      if (error.code === 'task_closed' || error.code === 'already_handled') return;
      this.fault = error.message;
      this.isOver = error.code !== 'invalid_arguments' || ++this.tally.faults > MOST_FAULTS;
    }
  }

  private record(what: string, runId: string, { id: taskId }: TaskRow, code?: string): Promise<void> {
    return audit(this.sql, this.principal, [
      { type: `mcp.resume.${what}`, runId, taskId, details: { code } },
    ]);
  }
}
