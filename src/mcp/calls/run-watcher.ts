import type { Principal } from '../../access/principal.js';
import { every } from '../../base/clock.js';
import { SignoffError } from '../../base/errors.js';
import { gatesOf } from '../../projects/queue-gates.js';
import { runTopic } from '../../runs/runs.js';
import type { TaskRow } from '../../runs/store/task-rows.js';
import type { WorkflowProgress, WorkflowRun } from '../../runs/views/workflow-run-views.js';
import type { McpServices } from '../services.js';
import { messageTopic, takeMessages } from '../transport/session-messages.js';
import { sessionEndTopic } from '../transport/sessions.js';
import { type CallChannel, cancelTopic } from './call-channel.js';
import { newQuestionId, type Question, type Questions } from './questions.js';
import {
  failure,
  finished,
  type Interruption,
  interrupted,
  stuck,
  type ToolResult,
  waitingForCaller,
  waitingForOthers,
} from './tool-results.js';

/** No notification is sent when a session expires or a key is revoked, so the watcher polls as well. */
const POLL_MS = 5000;
const PROGRESS_MS = 1000;
/** A client that ends its session also closes its connections. A disconnect this recent counts as part of that. */
const CLEAN_CLOSE_MS = 1000;

/**
 * Watches a run for one request, until there is a result or a question for the client. The run does not depend on
 * the watcher, which only rereads the database whenever the run may have changed.
 */
export class RunWatcher {
  private readonly cleanups: (() => void)[] = [];
  /** When the call returns `still_running`, unless its client is receiving progress. */
  private readonly handBackAt: number;
  private wake: () => void = () => {};
  private stopReason?: 'cancelled' | 'shutdown';
  /** The form that the client is showing, with the id of its `elicitation/create` request. */
  private openForm?: { id: string; row: TaskRow };
  private progressMessage = 'The run has started.';

  /** Listens for a cancellation at once, because one may come while the run is still starting. */
  constructor(
    private readonly services: McpServices,
    private readonly channel: CallChannel,
  ) {
    const { clock, notifications, settings } = services;
    this.handBackAt = clock.now() + settings.mcp.handBackSeconds * 1000;
    if (!channel.session) return;
    const topic = cancelTopic(channel.session.id, channel.requestId);
    this.cleanups.push(notifications.on(topic, (wasSent) => wasSent && this.stop('cancelled')));
  }

  stop(reason: 'cancelled' | 'shutdown'): void {
    this.stopReason ??= reason;
    this.wake();
  }

  /** `principal` acts as the user whom the run was started for. Only a stateless call gets a question back. */
  async watch(run: WorkflowRun, principal: Principal, questions: Questions): Promise<ToolResult | Question> {
    const { clock, notifications } = this.services;
    const { session, signal } = this.channel;
    const topics = [
      runTopic(run.processInstanceId),
      ...(session ? [messageTopic(session.id), sessionEndTopic(session.id)] : []),
    ];
    this.cleanups.push(...topics.map((topic) => notifications.on(topic, () => this.wake())));
    signal?.addEventListener('abort', () => this.wake());
    for (let isFirst = true; ; isFirst = false) {
      const woken = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      const result = await this.check(run, principal, questions);
      if (result) return result;
      if (isFirst) this.startProgress();
      const cancelTimer = clock.after(this.msUntilNextCheck(), this.wake);
      await woken;
      cancelTimer();
    }
  }

  close(): void {
    this.withdrawForm();
    for (const cleanup of this.cleanups) cleanup();
  }

  /** Reads the run once. Returns undefined if the call should keep waiting. */
  private async check(
    run: WorkflowRun,
    caller: Principal,
    questions: Questions,
  ): Promise<ToolResult | Question | undefined> {
    const { database, authenticator, runs, workflowRunViews } = this.services;
    const principal = await authenticator.recheck(caller);
    const interruption = this.stopReason ?? (await this.sessionInterruption());
    if (interruption === 'cancelled' && !run.alreadyRunning) await this.cancelRun(run, principal);
    else await this.takeAnswer(run, questions);

    const access = await runs.access(database, principal);
    const progress = await workflowRunViews.progress(
      access,
      await runs.ofProject(access, run.projectId, run.runId),
    );
    const { view, own } = progress;
    run.status = view.status;
    if (view.endedAt) return finished(view);
    if (interruption) return interrupted(view, interruption);
    if (!own.some(({ id }) => id === this.openForm?.row.id)) this.withdrawForm();

    const question = this.openForm || this.isDisconnected() ? undefined : await questions.next(view, own);
    if (question && this.channel.isStateless) return question;
    if (question) this.showForm(question);
    if (this.openForm) {
      this.progressMessage = 'Waiting for an answer.';
      return this.handBackIfDue(view);
    }
    this.progressMessage = `The run is ${view.status === 'queued' ? 'queued' : 'running'}.`;
    return (await this.resultIfBlocked(progress, questions)) ?? this.handBackIfDue(view);
  }

  /** Returns a result if the run cannot move until somebody acts outside this call. */
  private async resultIfBlocked(
    { view, entrypoint, own, others, isBusy }: WorkflowProgress,
    questions: Questions,
  ): Promise<ToolResult | undefined> {
    if (view.status === 'queued' && (await gatesOf(this.services.database, view.projectId)).paused) {
      const message =
        'The project is paused. The run keeps its answers and goes on by itself later, so do not call this tool again.';
      return failure(view, { code: 'queue_paused', message });
    }
    if (isBusy) return undefined;
    if (own[0]) return waitingForCaller(view, own[0], questions.limitIfReached());
    if (view.incidents) return stuck(view, view.incidents);
    return others[0] && waitingForOthers(view, others[0], entrypoint.async);
  }

  /** Returns a result before the client's own timeout would end the call without one. */
  private handBackIfDue(view: WorkflowRun): ToolResult | undefined {
    if (!this.channel.signal?.aborted && this.msUntilHandBack() > 0) return undefined;
    if (this.openForm) return waitingForCaller(view, this.openForm.row);
    const message =
      'The run is not done yet, and goes on by itself. Do not call this tool again. Look it up by its runId later.';
    return failure(view, { code: 'still_running', message });
  }

  private async sessionInterruption(): Promise<Interruption | undefined> {
    const { clock, sessions } = this.services;
    const { session, stream } = this.channel;
    // Receiving progress keeps a session alive, but leaving a form open does not.
    const isActive = this.receivesProgress() && !this.openForm;
    const state = session && (await sessions.stateOf(session.id, isActive));
    if (state !== 'ended') return state === 'draft_changed' ? state : undefined;
    const msDisconnected = stream.disconnectedAt === undefined ? 0 : clock.now() - stream.disconnectedAt;
    return session?.transport === 'sse' || msDisconnected > CLEAN_CLOSE_MS ? 'disconnected' : 'cancelled';
  }

  private async cancelRun({ projectId, runId }: WorkflowRun, principal: Principal): Promise<void> {
    const input = { projectId, runId, onlyIfUntouched: true };
    await this.services.catalog.invoke('cancelWorkflowRun', input, principal).catch((error: unknown) => {
      const isTooLate = error instanceof SignoffError && ['already_handled', 'conflict'].includes(error.code);
      if (!isTooLate) throw error;
    });
  }

  private showForm({ row, form }: Question): void {
    const id = newQuestionId();
    this.openForm = { id, row };
    this.channel.stream.send({ jsonrpc: '2.0', id, method: 'elicitation/create', params: form });
  }

  private withdrawForm(): void {
    if (!this.openForm) return;
    const params = { requestId: this.openForm.id };
    this.channel.stream.send({ jsonrpc: '2.0', method: 'notifications/cancelled', params });
    this.openForm = undefined;
  }

  private async takeAnswer(run: WorkflowRun, questions: Questions): Promise<void> {
    const { openForm } = this;
    const { session } = this.channel;
    if (!openForm || !session) return;
    const [message] = await takeMessages(this.services.database, session.id, openForm.id);
    if (!message) return;
    this.openForm = undefined;
    await questions.answer(run, openForm.row, JSON.parse(message).result);
  }

  private startProgress(): void {
    const { progress } = this.channel;
    if (!progress) return;
    let count = 0;
    progress(count, this.progressMessage);
    this.cleanups.push(
      every(this.services.clock, PROGRESS_MS, () => progress(++count, this.progressMessage)),
    );
  }

  private isDisconnected(): boolean {
    return this.channel.stream.disconnectedAt !== undefined;
  }

  private receivesProgress(): boolean {
    return !!this.channel.progress && !this.isDisconnected();
  }

  /** A client resets its timeout on each progress notification, so such a call can wait without limit. */
  private msUntilHandBack(): number {
    return this.receivesProgress() ? Infinity : this.handBackAt - this.services.clock.now();
  }

  /** A check extends the session, so there are at least four within its idle time. */
  private msUntilNextCheck(): number {
    const idleMs = this.services.settings.mcp.sessionIdleSeconds * 1000;
    return Math.min(POLL_MS, idleMs / 4, this.msUntilHandBack());
  }
}
