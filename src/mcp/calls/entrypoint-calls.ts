import {
  createRequestStateCodec,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  type RequestStateCodec,
} from '@modelcontextprotocol/server';
import { actingAs, type Principal } from '../../access/principal.js';
import { type AuditEvent, audit } from '../../audit/audit.js';
import { asSignoffError, type ErrorCode, messageOf } from '../../base/errors.js';
import { digest, own, type Values } from '../../base/values.js';
import { withoutCallId } from '../../catalog/tool-registry.js';
import { onlyRow } from '../../db/database.js';
import type { Entrypoint, ProjectVersion } from '../../projects/projects.js';
import { findTaskRow } from '../../runs/store/task-rows.js';
import type { WorkflowRun } from '../../runs/views/workflow-run-views.js';
import { cachedFieldsSchema } from '../../schema/fields.js';
import type { McpServices } from '../services.js';
import { sessionTag } from '../transport/sessions.js';
import type { CallChannel, Continuation } from './call-channel.js';
import { type Question, type QuestionCounts, Questions } from './questions.js';
import { RunWatcher } from './run-watcher.js';
import {
  type CallResult,
  failure,
  finished,
  invalidParams,
  structuredResult,
  type ToolResult,
} from './tool-results.js';

const REQUEST_STATE_SECONDS = 86_400;

/** The usual messages of these errors say that nothing changed, or to try again. That is wrong once a run exists. */
const MESSAGES_AFTER_START: Partial<Record<ErrorCode, string>> = {
  internal: 'The server failed, and has logged why.',
  unavailable: 'The database cannot be reached.',
};

/** Names a tool together with its endpoint. */
export interface ToolAddress {
  tool: string;
  /** Absent on `/mcp`. */
  projectId?: string;
}

export interface VersionedEntrypoint {
  version: ProjectVersion;
  entrypoint: Entrypoint;
}

interface StartRequest extends VersionedEntrypoint {
  input: Values;
  userId?: unknown;
  requestId?: unknown;
}

/** A call whose run exists. */
interface StartedCall {
  channel: CallChannel;
  address: ToolAddress;
  run: WorkflowRun;
  /** Acts as the user whom the run was started for. */
  principal: Principal;
  questions: Questions;
}

/** The signed content of `requestState`. Replaying it is harmless, because its task is closed by then. */
interface CallState extends QuestionCounts {
  /** A digest of the key, user, endpoint and tool that it was issued to. */
  binding: string;
  projectId: string;
  runId: string;
  userId: string;
  taskId: number;
}

/** Serves the calls of entrypoint tools: starts a run, watches it, and gives the client the result or a question. */
export class EntrypointCalls {
  private readonly watchers = new Set<RunWatcher>();
  private isStopping = false;

  private constructor(
    private readonly services: McpServices,
    private readonly codec: RequestStateCodec<CallState>,
  ) {}

  static async open(services: McpServices): Promise<EntrypointCalls> {
    const facts = await services.database.query<{ value: string }>(
      `select value from signoff.facts where name = 'signing key'`,
    );
    const options = { key: onlyRow(facts).value, ttlSeconds: REQUEST_STATE_SECONDS };
    return new EntrypointCalls(services, createRequestStateCodec(options));
  }

  /** Makes each active call return now, with its `runId`. The runs go on. */
  stop(): void {
    this.isStopping = true;
    for (const watcher of this.watchers) watcher.stop('shutdown');
  }

  start(channel: CallChannel, address: ToolAddress, request: StartRequest): Promise<CallResult> {
    return this.withWatcher(channel, async (watcher) => {
      const call = await this.startRun(channel, address, request);
      const { run, principal, questions } = call;
      const session = channel.session && sessionTag(channel.session);
      const details = { ...address, version: run.version, session };
      const called = [{ type: 'mcp.tool.called', runId: run.runId, details }];
      if (run.endedAt) return this.respond(call, finished(run), called);
      return this.respondAfter(call, async () => {
        await audit(this.services.database, principal, called);
        return watcher.watch(run, principal, questions);
      });
    }).catch((error: unknown) => this.notStarted(channel, address, request.entrypoint, error));
  }

  /** Continues a stateless call with the answer to its question. */
  async resume(channel: CallChannel, address: ToolAddress, continuation: Continuation): Promise<CallResult> {
    const { catalog, database } = this.services;
    const state = await this.verifyState(channel, address, continuation);
    const { projectId, runId, userId, taskId, asked, faults } = state;
    const principal: Principal = { ...channel.principal, userId, via: 'tool' };
    const run = await catalog.invoke<WorkflowRun>('getWorkflowRun', { projectId, runId }, principal);
    const questions = new Questions(this.services, principal, channel.formStyle, { asked, faults });
    return this.withWatcher(channel, (watcher) =>
      this.respondAfter({ channel, address, run, principal, questions }, async () => {
        const row = await findTaskRow(database, taskId);
        const response = row && own(continuation.inputResponses, row.task.activityId);
        if (row && response !== undefined) await questions.answer(run, row, response);
        return watcher.watch(run, principal, questions);
      }),
    );
  }

  private async startRun(
    channel: CallChannel,
    address: ToolAddress,
    { version, entrypoint, input, userId, requestId }: StartRequest,
  ): Promise<StartedCall> {
    const given = {
      projectId: version.definition.id,
      entrypointId: entrypoint.id,
      target: version.target,
      input: withoutCallId(cachedFieldsSchema(entrypoint.parameters), input),
      userId,
      requestId,
    };
    const caller: Principal = { ...channel.principal, via: 'tool' };
    const run = await this.services.catalog.invoke<WorkflowRun>('startWorkflowRun', given, caller);
    const principal = userId ? actingAs(caller, String(userId)) : caller;
    const questions = new Questions(this.services, principal, channel.formStyle);
    return { channel, address, run, principal, questions };
  }

  private async notStarted(
    { principal }: CallChannel,
    address: ToolAddress,
    { id: entrypointId, title: entrypointTitle }: Entrypoint,
    thrown: unknown,
  ): Promise<CallResult> {
    const { database, logger } = this.services;
    const error = asSignoffError(thrown, (err) =>
      logger.error({ err, tool: address.tool, traceId: principal.traceId }, 'a tool failed'),
    );
    const { code, message } = error;
    if (code !== 'unavailable')
      await audit(database, principal, [{ type: 'mcp.tool.refused', details: { ...address, code } }]);
    if (address.projectId && ['invalid_arguments', 'limit_exceeded'].includes(code))
      throw invalidParams(error);
    return structuredResult(failure({ entrypointId, entrypointTitle }, { code, message }), true);
  }

  private async withWatcher(
    channel: CallChannel,
    work: (watcher: RunWatcher) => Promise<CallResult>,
  ): Promise<CallResult> {
    const watcher = new RunWatcher(this.services, channel);
    this.watchers.add(watcher);
    if (this.isStopping) watcher.stop('shutdown');
    try {
      return await work(watcher);
    } finally {
      this.watchers.delete(watcher);
      watcher.close();
    }
  }

  /** Even if `watch` fails, the client gets the `runId`, so that it does not start a second run. */
  private async respondAfter(
    call: StartedCall,
    watch: () => Promise<ToolResult | Question>,
  ): Promise<CallResult> {
    const { run, principal } = call;
    const outcome = await watch().catch((thrown: unknown) => {
      const { code, message } = asSignoffError(thrown, (err) =>
        this.services.logger.error(
          { err, runId: run.runId, traceId: principal.traceId },
          'a call lost sight of its run',
        ),
      );
      const cause = MESSAGES_AFTER_START[code] ?? message;
      return failure(run, {
        code,
        message: `${cause} The run has started and goes on, so do not call this tool again. Look it up by its runId.`,
      });
    });
    return 'form' in outcome ? this.inputRequired(call, outcome) : this.respond(call, outcome);
  }

  private async respond(
    { address, run, principal }: StartedCall,
    result: ToolResult,
    earlierEvents: AuditEvent[] = [],
  ): Promise<CallResult> {
    const { database, logger } = this.services;
    const details = { ...address, status: result.status, code: result.error?.code };
    const events = [...earlierEvents, { type: 'mcp.tool.answered', runId: run.runId, details }];
    await audit(database, principal, events).catch((error: unknown) =>
      logger.warn({ runId: run.runId, cause: messageOf(error) }, 'an answer was not audited'),
    );
    return structuredResult({ ...result, alreadyRunning: run.alreadyRunning }, !!result.error);
  }

  private async inputRequired(
    { channel, address, run, principal, questions }: StartedCall,
    { row, form }: Question,
  ): Promise<InputRequiredResult> {
    const requestState = await this.codec.mint({
      ...questions.counts,
      binding: bindingOf(channel, address),
      projectId: run.projectId,
      runId: run.runId,
      userId: principal.userId,
      taskId: row.id,
    });
    const request = { method: 'elicitation/create', params: { mode: 'form', ...form } };
    const inputRequests = JSON.parse(JSON.stringify({ [row.task.activityId]: request }));
    return { resultType: 'input_required', inputRequests, requestState };
  }

  private async verifyState(
    channel: CallChannel,
    address: ToolAddress,
    { requestState, context }: Continuation,
  ): Promise<CallState> {
    const state = await this.codec.verify(requestState, context).catch(() => undefined);
    if (state?.binding === bindingOf(channel, address)) return state;
    const message =
      'requestState has expired, or was not given to this key for this tool. The run, if there is one, still waits.';
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: 'invalid_request_state' });
  }
}

function bindingOf({ principal }: CallChannel, { projectId, tool }: ToolAddress): string {
  return digest([principal.keyId, principal.userId, projectId, tool]);
}
