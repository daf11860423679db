import type { Directory } from '../access/directory.js';
import { assertProject, type Principal } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { SignoffError } from '../base/errors.js';
import type { Limits } from '../base/limits.js';
import type { People } from '../base/people.js';
import { quote } from '../base/wording.js';
import { ring } from '../db/bell.js';
import type { Sql } from '../db/database.js';
import type { Queue } from '../db/queue.js';
import type { Command, Directions } from '../engine/command.js';
import type { Event } from '../engine/events.js';
import type { Context } from '../engine/machine.js';
import { type NextStep, previewNextSteps, type Question } from '../engine/preview.js';
import { inputOf, statusOf } from '../engine/state.js';
import { initialState, type Step, step } from '../engine/step.js';
import { recordOf } from '../files/store.js';
import type { Graphs } from '../processes/graphs.js';
import { filesOf, holdFiles } from './files.js';
import { auditEventsOf } from './history.js';
import type { Hooks, Occasion } from './hooks.js';
import { callJobsOf, signalJobsOf } from './jobs.js';
import {
  findRun,
  insertRun,
  type Lock,
  type NewRun,
  type Runnable,
  type RunView,
  type StoredRun,
  updateRun,
} from './run-rows.js';
import { isHeld, slotOffers } from './slots.js';
import { findTaskRow, saveTasks, type TaskRow } from './task-rows.js';
import { type Access, asReader } from './viewer.js';
import { summaryOf, type Views, withoutCauses } from './views.js';

/** The topic that is rung when a project's run changes, or any run that it has called. */
export function runTopic(rootId: number): string {
  return `run:${rootId}`;
}

export interface Applied extends Pick<Step, 'standing' | 'warnings'> {
  run: StoredRun;
}

/** Where the pure engine meets the database: load, step, and write everything that follows, atomically. */
export class Runs {
  constructor(
    private readonly directory: Directory,
    private readonly graphs: Graphs,
    private readonly queue: Queue,
    readonly hooks: Hooks,
    readonly views: Views,
    private readonly limits: Limits,
  ) {}

  async access(sql: Sql, principal: Principal): Promise<Access> {
    return { sql, principal, people: await this.directory.people(sql) };
  }

  /** A run that the caller may not see does not exist for them. */
  async run({ sql, principal, people }: Access, id: number, lock: Lock = ''): Promise<StoredRun> {
    const run = await findRun(sql, asReader(principal, people), id, lock);
    if (run) return withinProjects(run, principal);
    throw new SignoffError(
      'not_found',
      `There is no run with processInstanceId ${id}. Call list_runs to find one.`,
    );
  }

  async ofProject(
    { sql, principal, people }: Access,
    projectId: string,
    runId: string,
    lock: Lock = '',
  ): Promise<StoredRun> {
    const run = await findRun(sql, asReader(principal, people), runId, lock);
    if (run?.entrypointId && run.projectId === projectId) return withinProjects(run, principal);
    assertProject(principal, projectId);
    throw new SignoffError('not_found', `This project has no run with the runId ${quote(runId)}.`);
  }

  async task(
    { sql, principal, people }: Access,
    id: number,
    lock: Lock = '',
  ): Promise<{ row: TaskRow; run: StoredRun }> {
    const row = await findTaskRow(sql, id);
    const run = row && (await findRun(sql, asReader(principal, people), row.processInstanceId, lock));
    // The question of a related project is answered by whoever called the first.
    if (row && run) return { row, run: run.parentId ? run : withinProjects(run, principal) };
    throw new SignoffError(
      'not_found',
      `There is no task with taskId ${id}. Call get_running_tasks to find one.`,
    );
  }

  async start(
    access: Access,
    process: Runnable,
    run: NewRun,
    directions: Directions,
    depth = 0,
  ): Promise<Applied> {
    const row = await insertRun(access.sql, process, run);
    const { id, runId, processCode, appInstanceId, startedBy } = row;
    const state = initialState({
      processInstanceId: id,
      runId,
      processCode,
      appInstanceId,
      startedBy,
      depth,
    });
    return this.apply(access, { ...row, state }, { type: 'start', ...directions });
  }

  /** `before` must be locked by the transaction of `access`. */
  async apply(access: Access, before: StoredRun, command: Command): Promise<Applied> {
    const { sql: tx, principal, people } = access;
    const graph = await this.graphs.of(tx, before.graphId);
    const held = await isHeld(tx, before, command);
    if (held && command.type === 'admit') return { run: before, standing: [], warnings: [] };
    const { offered, handedOver } = await filesOf(access, before, command);
    const files = new Map(offered.map((file) => [file.id, recordOf(file)]));
    const stepped = step(graph, before.state, command, { ...this.context(people), files, held });
    const { state, events, standing, warnings } = stepped;
    const run = await updateRun(tx, before, {
      state,
      status: statusOf(state),
      summary: summaryOf(graph, state),
    });
    const taskIds = await saveTasks(tx, run.id, events);
    await holdFiles(
      tx,
      run.id,
      offered.filter(({ id }) => handedOver || stepped.files.includes(id)),
    );
    await audit(tx, principal, auditEventsOf(run, events, taskIds));
    const offers = await slotOffers(tx, run, before.state);
    await this.queue.send(tx, 'signals', [...signalJobsOf(run, stepped, taskIds), ...offers]);
    // Nobody follows a run that is only now starting, and a notification makes commits wait for each other.
    if (run.projectId && (run.rootId || before.revision > 0)) await ring(tx, runTopic(run.rootId ?? run.id));
    await this.queue.send(tx, 'effects', callJobsOf(run, stepped));
    await this.hooks.enqueue(
      tx,
      run,
      events.map((event) => occasionOf(event, taskIds)),
      people,
    );
    return { run, standing, warnings };
  }

  async preview({ sql, people }: Access, run: StoredRun, question: Question): Promise<NextStep[]> {
    return previewNextSteps(
      await this.graphs.of(sql, run.graphId),
      run.state,
      question,
      this.context(people),
    );
  }

  /** A model sees the input and output of a project's steps, and not what they have read. */
  async view({ sql, principal }: Access, run: StoredRun): Promise<RunView> {
    const view = withoutCauses(await this.views.run(sql, run), run, principal);
    if (!run.projectId || principal.via !== 'tool') return view;
    const graph = await this.graphs.of(sql, run.graphId);
    if (!graph.steps) return view;
    const input = inputOf(graph.parameters, view.variables ?? {});
    return { ...view, variables: { input, output: run.state.outcome?.output } };
  }

  async answer(access: Access, { run, standing, warnings }: Applied): Promise<RunView> {
    const view = await this.view(access, run);
    return {
      ...view,
      ...(standing.length > 0 && { effectsNotUndone: standing }),
      ...(warnings.length > 0 && { warnings }),
    };
  }

  private context(people: People): Context {
    return { now: Date.now(), people, limits: this.limits };
  }
}

/** A key goes on with its own user's run only if it has the project. An approver's key need not. */
function withinProjects(run: StoredRun, principal: Principal): StoredRun {
  if (run.projectId && run.entrypointId && run.startedBy === principal.userId)
    assertProject(principal, run.projectId);
  return run;
}

function occasionOf(event: Event, taskIds: Map<number, number>): Occasion {
  return {
    event: event.type,
    taskId: event.type === 'task.created' ? taskIds.get(event.task.number) : undefined,
  };
}
