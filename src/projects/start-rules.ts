import type { Sql } from '../db/database.js';
import type { Graph } from '../engine/model/graph.js';
import type { Callables } from '../engine/model/machine.js';
import { calledCode } from '../engine/model/node.js';
import { actsUndecided, callsAfterDecision } from '../engine/rules/versions/direct-starts.js';
import { type Approvals, approvalsOf, isRetired } from '../engine/rules/versions/retirement.js';
import type { Graphs } from '../processes/graphs.js';
import { openProcessVersions, type ProcessVersion } from '../processes/store.js';
import { type Callees, loadOnDemand } from './callees.js';
import { openProjectVersions, type ProjectVersion, type ProjectVersions } from './projects.js';

/** A process, or with `projectId` an entrypoint. */
export interface WorkflowName {
  code: string;
  projectId?: string;
}

/** One version of a process or an entrypoint. */
export interface StoredWorkflow extends WorkflowName {
  graphId: number;
  /** The release or draft whose pins it runs with. */
  projectVersionId?: number;
}

export function keyOfName({ code, projectId }: WorkflowName): string {
  return JSON.stringify([projectId, code]);
}

export function storedProcess({ processCode, graphId }: ProcessVersion): StoredWorkflow {
  return { code: processCode, graphId };
}

export function storedEntrypoints({ id, definition }: ProjectVersion): StoredWorkflow[] {
  return definition.entrypoints.map(({ id: code, graphId }) => ({
    code,
    projectId: definition.id,
    graphId,
    projectVersionId: id,
  }));
}

/** Loads stored workflows, and asks the engine's rules about retired versions and direct starts. It caches nothing. */
export class StartRules {
  constructor(
    private readonly graphs: Graphs,
    private readonly versions: ProjectVersions,
    private readonly callees: Callees,
  ) {}

  async approvals(sql: Sql, workflows: StoredWorkflow[]): Promise<Map<string, Approvals>> {
    const approvals = new Map<string, Approvals>();
    for (const workflow of workflows)
      approvals.set(workflow.code, await this.ask(sql, workflow, approvalsOf));
    return approvals;
  }

  async isRetired(sql: Sql, workflow: StoredWorkflow, online: Map<string, Approvals>): Promise<boolean> {
    if (![...online.values()].some(({ decides }) => decides)) return false;
    return isRetired(workflow.code, await this.ask(sql, workflow, approvalsOf), online);
  }

  actsUndecided(sql: Sql, workflow: StoredWorkflow, starter: string): Promise<boolean> {
    return this.ask(sql, workflow, (callables, graph) => actsUndecided(callables, graph, starter));
  }

  /** Who calls each workflow after a decision, by `keyOfName`. The versions that are online or kept open count. */
  async callers(sql: Sql): Promise<Map<string, WorkflowName[]>> {
    const workflows = (await openProcessVersions(sql)).map(storedProcess);
    for (const id of await openProjectVersions(sql))
      workflows.push(...storedEntrypoints(await this.versions.of(sql, id)));
    const callers = new Map<string, WorkflowName[]>();
    for (const caller of workflows) {
      for (const node of await this.ask(sql, caller, callsAfterDecision)) {
        const code = calledCode(node);
        const key = code && keyOfName({ code, projectId: node.projectId });
        if (key && key !== keyOfName(caller)) callers.set(key, [...(callers.get(key) ?? []), caller]);
      }
    }
    return callers;
  }

  private async ask<Answer>(
    sql: Sql,
    { graphId, projectVersionId }: StoredWorkflow,
    rule: (callables: Callables, graph: Graph) => Answer,
  ): Promise<Answer> {
    const graph = await this.graphs.of(sql, graphId);
    const callables = this.callees.of(sql, projectVersionId);
    return loadOnDemand(() => rule(callables, graph));
  }
}
