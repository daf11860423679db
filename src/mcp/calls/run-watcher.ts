import type { Authenticator } from '../../access/authenticator.js';
import type { Principal } from '../../access/principal.js';
import { SignoffError } from '../../base/errors.js';
import type { Catalog } from '../../catalog/catalog.js';
import type { Settings } from '../../config/settings.js';
import type { Sql } from '../../db/database.js';
import type { Notifications } from '../../db/notifications.js';
import { gatesOf } from '../../projects/queue-gates.js';
import { type Runs, runTopic } from '../../runs/runs.js';
import type { TaskRow } from '../../runs/store/task-rows.js';
import type { WorkflowProgress, WorkflowRun, WorkflowViews } from '../../runs/views/workflow-views.js';
import { collect, mailTopic } from '../transport/session-messages.js';
import { endTopic, type Sessions } from '../transport/sessions.js';
import { type CallChannel, cancelTopic } from './call-channel.js';
import type { Form } from './elicitation-forms.js';
import { newQuestionId, type Questions } from './questions.js';
import {
  ending,
  failure,
  stuck,
  type ToolResult,
  waitingForCaller,
  waitingForOthers,
} from './tool-results.js';

/** A session expires and a key is revoked with no bell to tell of it. */
const LOOK_EVERY_MS = 5000;
const PROGRESS_EVERY_MS = 1000;
/** A client that ends its session closes its connections too, and either may be noticed first. */
const CLOSING_MS = 1000;

export interface Surroundings {
  database: Sql;
  authenticator: Authenticator;
  catalog: Catalog;
  bell: Notifications;
  sessions: Sessions;
  runs: Runs;
  workflows: WorkflowViews;
  settings: Settings;
}

/** A question that ends this request. The client brings its answer in the next. */
export interface Round {
  row: TaskRow;
  form: Form;
}

/**
 * One request's watch over a run, until there is something to tell the client. The run does not depend on it:
 * all that it does is look at the database again whenever anything may have changed.
 */
export class RunWatcher {
  private readonly stops: (() => void)[] = [];
  private readonly handBackAt: number;
  private wake: () => void = () => {};
  private halt?: 'cancelled' | 'shutdown';
  /** The form that the person has before them. */
  private open?: { id: string; row: TaskRow };
  private note = 'The run has started.';

  /** It listens from now on, so that a cancellation that comes while the run is starting is not missed. */
  constructor(
    private readonly world: Surroundings,
    private readonly line: CallChannel,
  ) {
    const { bell, settings } = world;
    this.handBackAt = Date.now() + settings.mcp.handBackSeconds * 1000;
    if (line.session)
      this.stops.push(
        bell.on(cancelTopic(line.session.id, line.requestId), (rung) => rung && this.stop('cancelled')),
      );
  }

  stop(why: 'cancelled' | 'shutdown'): void {
    this.halt ??= why;
    this.wake();
  }

  /** `principal` is the user whom the run was started for. */
  async follow(run: WorkflowRun, principal: Principal, questions: Questions): Promise<ToolResult | Round> {
    const { line, world } = this;
    const topics = [
      runTopic(run.processInstanceId),
      ...(line.session ? [mailTopic(line.session.id), endTopic(line.session.id)] : []),
    ];
    this.stops.push(...topics.map((topic) => world.bell.on(topic, () => this.wake())));
    line.signal?.addEventListener('abort', () => this.wake());
    for (let first = true; ; first = false) {
      const woken = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      const result = await this.look(run, principal, questions);
      if (result) return result;
      if (first) this.reportProgress();
      const timer = setTimeout(this.wake, this.patience());
      await woken;
      clearTimeout(timer);
    }
  }

  close(): void {
    this.withdrawForm();
    for (const stop of this.stops) stop();
  }

  private async look(
    run: WorkflowRun,
    caller: Principal,
    questions: Questions,
  ): Promise<ToolResult | Round | undefined> {
    const { database, authenticator, runs, workflows } = this.world;
    const principal = await authenticator.recheck(caller);
    const leaving = this.halt ?? (await this.sessionsEnd());
    if (leaving === 'cancelled' && !run.alreadyRunning) await this.cancel(run, principal);
    else await this.takeAnswer(run, questions);

    const access = await runs.access(database, principal);
    const standing = await workflows.progress(access, await runs.ofProject(access, run.projectId, run.runId));
    const { view, own } = standing;
    run.status = view.status;
    if (view.endedAt) return ending(view);
    if (leaving) return failure(view, { code: 'cancelled', message: LEAVINGS[leaving] });
    if (!own.some(({ id }) => id === this.open?.row.id)) this.withdrawForm();

    const question = this.open || this.isDeaf() ? undefined : await questions.next(view, own);
    if (question && this.line.inRounds) return question;
    if (question) this.showForm(question);
    this.note = this.open
      ? 'Waiting for an answer.'
      : `The run is ${view.status === 'queued' ? 'queued' : 'running'}.`;
    return (this.open ? undefined : await this.standstill(standing, questions)) ?? this.handBack(view);
  }

  /** The result, if nothing more will happen until somebody acts elsewhere. */
  private async standstill(
    { view, entrypoint, own, others, isBusy }: WorkflowProgress,
    questions: Questions,
  ): Promise<ToolResult | undefined> {
    if (view.status === 'queued' && (await gatesOf(this.world.database, view.projectId)).paused) {
      const message =
        'The project is paused. The run keeps its answers and goes on by itself later, so do not call this tool again.';
      return failure(view, { code: 'queue_paused', message });
    }
    if (isBusy) return undefined;
    if (own[0]) return waitingForCaller(view, own[0], questions.limitReached());
    if (view.incidents) return stuck(view, view.incidents);
    return others[0] && waitingForOthers(view, others[0], entrypoint.async);
  }

  private handBack(view: WorkflowRun): ToolResult | undefined {
    if (!this.line.signal?.aborted && (this.isPatient() || Date.now() < this.handBackAt)) return undefined;
    if (this.open) return waitingForCaller(view, this.open.row);
    const message =
      'The run is not done yet, and goes on by itself. Do not call this tool again. Look it up by its runId later.';
    return failure(view, { code: 'still_running', message });
  }

  private async sessionsEnd(): Promise<Leaving | undefined> {
    const { session, outlet } = this.line;
    // A client that is being sent progress is not idle. A person who leaves a form open is.
    const state = session && (await this.world.sessions.stateOf(session.id, this.isPatient() && !this.open));
    if (state !== 'ended') return state === 'draft_changed' ? state : undefined;
    const wasDropped =
      session?.transport === 'sse' || Date.now() - (outlet.droppedAt ?? Date.now()) > CLOSING_MS;
    return wasDropped ? 'dropped' : 'cancelled';
  }

  private async cancel({ projectId, runId }: WorkflowRun, principal: Principal): Promise<void> {
    try {
      await this.world.catalog.invoke(
        'cancelWorkflowRun',
        { projectId, runId, onlyIfUntouched: true },
        principal,
      );
    } catch (error) {
      if (!(error instanceof SignoffError && ['already_handled', 'conflict'].includes(error.code)))
        throw error;
    }
  }

  private showForm({ row, form }: Round): void {
    this.open = { id: newQuestionId(), row };
    this.line.outlet.send({ jsonrpc: '2.0', id: this.open.id, method: 'elicitation/create', params: form });
  }

  private withdrawForm(): void {
    if (!this.open) return;
    this.line.outlet.send({
      jsonrpc: '2.0',
      method: 'notifications/cancelled',
      params: { requestId: this.open.id },
    });
    this.open = undefined;
  }

  private async takeAnswer(run: WorkflowRun, questions: Questions): Promise<void> {
    const { open, line } = this;
    const [message] =
      open && line.session ? await collect(this.world.database, line.session.id, open.id) : [];
    if (!open || !message) return;
    this.open = undefined;
    await questions.answer(run, open.row, JSON.parse(message).result);
  }

  private reportProgress(): void {
    const { progress } = this.line;
    if (!progress) return;
    let count = 0;
    progress(count, this.note);
    const ticker = setInterval(() => progress(++count, this.note), PROGRESS_EVERY_MS);
    this.stops.push(() => clearInterval(ticker));
  }

  private isDeaf(): boolean {
    return this.line.outlet.droppedAt !== undefined;
  }

  /** A client that hears progress does not give up. */
  private isPatient(): boolean {
    return !!this.line.progress && !this.isDeaf();
  }

  private patience(): number {
    const untilHandBack = this.isPatient() ? Infinity : this.handBackAt - Date.now();
    return Math.min(LOOK_EVERY_MS, this.world.settings.mcp.sessionIdleSeconds * 250, untilHandBack);
  }
}

const GOES_ON = 'The run goes on, so do not call this tool again. Look it up by its runId.';

const LEAVINGS = {
  cancelled: `The call was cancelled, but another call had started its run, or the run has gone too far to be dropped. ${GOES_ON}`,
  shutdown: `The server is shutting down. ${GOES_ON}`,
  draft_changed: `The draft has changed, which ended this session. Reconnect. ${GOES_ON}`,
  dropped: `The connection was lost. ${GOES_ON}`,
};

type Leaving = keyof typeof LEAVINGS;
