import {
  type CallToolResult,
  createRequestStateCodec,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  type RequestStateCodec,
} from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { actingAs, type Principal } from '../../access/principal.js';
import { type AuditEvent, audit } from '../../audit/audit.js';
import { asSignoffError, type ErrorCode, messageOf } from '../../base/errors.js';
import { digest, own, type Values } from '../../base/values.js';
import { onlyRow } from '../../db/database.js';
import type { Entrypoint, ProjectVersion } from '../../projects/projects.js';
import { findTaskRow } from '../../runs/store/task-rows.js';
import type { WorkflowRun } from '../../runs/views/workflow-views.js';
import { sessionTag } from '../transport/sessions.js';
import type { CallChannel, LaterRound } from './call-channel.js';
import { Questions, type Tally } from './questions.js';
import { type Round, RunWatcher, type Surroundings } from './run-watcher.js';
import { ending, failure, type Head, structured, type ToolResult } from './tool-results.js';

const STATE_SECONDS = 86_400;

/** The usual messages of these say that nothing was changed, or to try again. Neither holds once there is a run. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  internal: 'The server failed, and has logged why.',
  unavailable: 'The database cannot be reached.',
};

export type Answer = CallToolResult | InputRequiredResult;

/** A tool, on one endpoint. */
export interface Address {
  tool: string;
  /** Absent on `/mcp`. */
  projectId?: string;
}

export interface Start {
  version: ProjectVersion;
  entrypoint: Entrypoint;
  input: Values;
  userId?: unknown;
  requestId?: unknown;
}

/** What a client of 2026-07-28 carries between rounds. It can be replayed, and then finds its task closed. */
interface Carried extends Tally {
  /** A digest of the key, user, endpoint and tool that it was given to. */
  binding: string;
  projectId: string;
  runId: string;
  userId: string;
  taskId: number;
}

/** The calls of entrypoints that this replica is serving. */
export class Calls {
  private readonly active = new Set<RunWatcher>();
  private isStopping = false;

  private constructor(
    private readonly world: Surroundings,
    private readonly codec: RequestStateCodec<Carried>,
    private readonly logger: Logger,
  ) {}

  static async open(world: Surroundings, logger: Logger): Promise<Calls> {
    const facts = await world.database.query<{ value: string }>(
      `select value from signoff.facts where name = 'signing key'`,
    );
    return new Calls(
      world,
      createRequestStateCodec({ key: onlyRow(facts).value, ttlSeconds: STATE_SECONDS }),
      logger,
    );
  }

  /** Each active call answers with its `runId`. Their runs go on. */
  stop(): void {
    this.isStopping = true;
    for (const following of this.active) following.stop('shutdown');
  }

  /** Throws if no run was started. */
  start(
    line: CallChannel,
    address: Address,
    { version, entrypoint, input, userId, requestId }: Start,
  ): Promise<Answer> {
    return this.during(line, async (following) => {
      const given = {
        projectId: version.definition.id,
        entrypointId: entrypoint.id,
        target: version.target,
        input,
        userId,
        requestId,
      };
      const caller: Principal = { ...line.principal, via: 'tool' };
      const run = await this.world.catalog.invoke<WorkflowRun>('startWorkflowRun', given, caller);
      const principal = userId ? actingAs(caller, String(userId)) : caller;
      const details = { ...address, version: run.version, session: line.session && sessionTag(line.session) };
      const questions = this.questionsFor(line, principal);
      const called = [{ type: 'mcp.tool.called', runId: run.runId, details }];
      if (run.endedAt) return this.answer(address, run, principal, ending(run), called);
      return this.conclude(line, address, run, principal, questions, async () => {
        await audit(this.world.database, principal, called);
        return following.follow(run, principal, questions);
      });
    });
  }

  /** The next round of a call, with the answer to its question. */
  async resume(line: CallChannel, address: Address, round: LaterRound): Promise<Answer> {
    const { catalog, database } = this.world;
    const { projectId, runId, userId, taskId, asked, faults } = await this.verified(line, address, round);
    const principal: Principal = { ...line.principal, userId, via: 'tool' };
    const run = await catalog.invoke<WorkflowRun>('getWorkflowRun', { projectId, runId }, principal);
    const questions = this.questionsFor(line, principal, { asked, faults });
    return this.during(line, (following) =>
      this.conclude(line, address, run, principal, questions, async () => {
        const row = await findTaskRow(database, taskId);
        const response = row && own(round.responses, row.task.activityId);
        if (row && response !== undefined) await questions.answer(run, row, response);
        return following.follow(run, principal, questions);
      }),
    );
  }

  /** The result of a call that started no run. */
  async refuse(
    line: CallChannel,
    address: Address,
    head: Head,
    code: string,
    message: string,
  ): Promise<CallToolResult> {
    if (code !== 'unavailable')
      await audit(this.world.database, line.principal, [
        { type: 'mcp.tool.refused', details: { ...address, code } },
      ]);
    return structured(failure(head, { code, message }), true);
  }

  private async during(line: CallChannel, work: (following: RunWatcher) => Promise<Answer>): Promise<Answer> {
    const following = new RunWatcher(this.world, line);
    this.active.add(following);
    if (this.isStopping) following.stop('shutdown');
    try {
      return await work(following);
    } finally {
      this.active.delete(following);
      following.close();
    }
  }

  /** Whatever goes wrong once there is a run, the client is told its `runId`. */
  private async conclude(
    line: CallChannel,
    address: Address,
    run: WorkflowRun,
    principal: Principal,
    { tally }: Questions,
    work: () => Promise<ToolResult | Round>,
  ): Promise<Answer> {
    const log = (err: unknown): void =>
      this.logger.error(
        { err, runId: run.runId, traceId: principal.traceId },
        'a call lost sight of its run',
      );
    const outcome = await work().catch((thrown: unknown) => {
      const { code, message } = asSignoffError(thrown, log);
      const cause = CAUSES[code] ?? message;
      return failure(run, {
        code,
        message: `${cause} The run has started and goes on, so do not call this tool again. Look it up by its runId.`,
      });
    });
    if ('form' in outcome) {
      const { projectId, runId } = run;
      const carried = {
        ...tally,
        binding: bindingOf(line, address),
        projectId,
        runId,
        userId: principal.userId,
        taskId: outcome.row.id,
      };
      const request = { method: 'elicitation/create', params: { mode: 'form', ...outcome.form } };
      const inputRequests = JSON.parse(JSON.stringify({ [outcome.row.task.activityId]: request }));
      return { resultType: 'input_required', inputRequests, requestState: await this.codec.mint(carried) };
    }
    return this.answer(address, run, principal, outcome);
  }

  private async answer(
    address: Address,
    run: WorkflowRun,
    principal: Principal,
    outcome: ToolResult,
    before: AuditEvent[] = [],
  ): Promise<Answer> {
    const details = { ...address, status: outcome.status, code: outcome.error?.code };
    await audit(this.world.database, principal, [
      ...before,
      { type: 'mcp.tool.answered', runId: run.runId, details },
    ]).catch((error: unknown) =>
      this.logger.warn({ runId: run.runId, cause: messageOf(error) }, 'an answer was not audited'),
    );
    return structured({ ...outcome, alreadyRunning: run.alreadyRunning }, !!outcome.error);
  }

  private questionsFor(line: CallChannel, principal: Principal, tally?: Tally): Questions {
    const { catalog, database, settings } = this.world;
    return new Questions(catalog, database, principal, line.forms, settings.limits.questionsPerCall, tally);
  }

  private async verified(
    line: CallChannel,
    address: Address,
    { state, context }: LaterRound,
  ): Promise<Carried> {
    const carried = await this.codec.verify(state, context).catch(() => undefined);
    if (carried?.binding === bindingOf(line, address)) return carried;
    const message =
      'requestState has expired, or was not given to this key for this tool. The run, if there is one, still waits.';
    throw new ProtocolError(ProtocolErrorCode.InvalidParams, message, { reason: 'invalid_request_state' });
  }
}

function bindingOf({ principal }: CallChannel, { projectId, tool }: Address): string {
  return digest([principal.keyId, principal.userId, projectId, tool]);
}
