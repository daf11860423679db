import { LRUCache } from 'lru-cache';
import { can, hasProject, type Principal } from '../access/principal.js';
import { SignoffError } from '../base/errors.js';
import { unique, type Values } from '../base/values.js';
import { quote, quoteAll } from '../base/wording.js';
import type { Operations } from '../config/connections.js';
import type { Sql } from '../db/database.js';
import { type Approvals, undeclaredOnline } from '../engine/rules/versions/retirement.js';
import type { Graphs } from '../processes/graphs.js';
import { type NewestProcess, newestProcess, type PublishedProcess } from '../processes/store.js';
import type { Callees } from './callees.js';
import { currentId, type ProjectRow, type ProjectVersion, type ProjectVersions } from './projects.js';
import {
  keyOfName,
  StartRules,
  type StoredWorkflow,
  storedEntrypoints,
  storedProcess,
  type WorkflowName,
} from './start-rules.js';

/** What a list or description says of something that its reader cannot start. */
export function cannotStart(error: SignoffError | undefined): {
  cannotStart?: { code: string; message: string };
} {
  return error ? { cannotStart: { code: error.code, message: error.message } } : {};
}

/** Whoever can change a definition gains nothing from another version. A hook has that permission, but acts on any user's run. */
function startsAnyVersion(principal: Principal): boolean {
  return principal.via !== 'hook' && can(principal, 'definitions.write');
}

/** One start, with the revision of the definitions that was read for it. */
interface Asking {
  sql: Sql;
  principal: Principal;
  revision: string;
}

/** Values that are worked out once for each revision of the definitions, and again after a reload of the connections. */
class Memo<Value extends {}> {
  private readonly caches = new WeakMap<Operations, LRUCache<string, Value>>();

  constructor(
    private readonly callees: Callees,
    private readonly max: number,
  ) {}

  /** No promise is shared: on the embedded database, a transaction that awaited another request's read would wait for itself. */
  async of({ revision }: Asking, key: unknown[], work: () => Promise<Value>): Promise<Value> {
    const { operations } = this.callees;
    const cache = this.caches.get(operations) ?? new LRUCache<string, Value>({ max: this.max });
    this.caches.set(operations, cache);
    const name = JSON.stringify([revision, key]);
    const value = cache.get(name) ?? (await work());
    cache.set(name, value);
    return value;
  }
}

/** Tells why a caller cannot start a version of a process or entrypoint. The calls that runs make are no starts. */
export class StartChecks {
  private readonly rules: StartRules;
  private readonly newest: Memo<NewestProcess>;
  private readonly approvals: Memo<Map<string, Approvals>>;
  private readonly callers: Memo<Map<string, WorkflowName[]>>;
  private readonly answers: Memo<boolean>;

  constructor(
    private readonly graphs: Graphs,
    private readonly versions: ProjectVersions,
    callees: Callees,
  ) {
    this.rules = new StartRules(graphs, versions, callees);
    this.newest = new Memo(callees, 2000);
    this.approvals = new Memo(callees, 200);
    this.callers = new Memo(callees, 2);
    this.answers = new Memo(callees, 5000);
  }

  async obstacleToProcess(
    sql: Sql,
    principal: Principal,
    process: PublishedProcess,
    variables: Values = {},
  ): Promise<SignoffError | undefined> {
    const { processCode, version, revision } = process;
    const asking = { sql, principal, revision };
    const newest = await this.newest.of(asking, [processCode], () => newestProcess(sql, processCode));
    const workflow = storedProcess(process);
    if (version !== newest.version && !newest.keepOpen.includes(version) && !startsAnyVersion(principal)) {
      const retired = (cause: string): SignoffError =>
        new SignoffError(
          'version_retired',
          `Version ${version} of ${quote(processCode)} ${cause}. Leave version out, to start version ${newest.version}.`,
          { useVersion: newest.version },
        );
      const online = await this.approvalsOf(asking, [storedProcess(newest)]);
      if (await this.isRetired(asking, workflow, online))
        return retired('is retired, since its approvals are not those of the newest version');
      const [current, other] = [
        await this.graphs.of(sql, newest.graphId),
        await this.graphs.of(sql, process.graphId),
      ];
      const extra = online.get(processCode)?.decides ? undeclaredOnline(current, other, variables) : [];
      if (extra.length > 0)
        return retired(`no longer starts with ${quoteAll(extra)}, which the newest version does not take`);
    }
    return newest.startable ? undefined : this.onlyByCall(asking, workflow, [workflow]);
  }

  /** Undefined also if the version has no such entrypoint. */
  async obstacleToEntrypoint(
    sql: Sql,
    principal: Principal,
    project: ProjectRow,
    version: ProjectVersion,
    entrypointId: string,
  ): Promise<SignoffError | undefined> {
    const asking = { sql, principal, revision: project.revision };
    const workflow = storedEntrypoints(version).find(({ code }) => code === entrypointId);
    if (!workflow) return undefined;
    const current = await this.versions.of(sql, currentId(project));
    const online = storedEntrypoints(current);
    const isGone = !online.some(({ code }) => code === entrypointId);
    const isCompared =
      version.id !== current.id && !project.keepOpen.includes(version.target) && !startsAnyVersion(principal);
    if (isCompared && (await this.isRetired(asking, workflow, await this.approvalsOf(asking, online))))
      return retiredEntrypoint(entrypointId, version, current, isGone);
    if (project.startable.includes(entrypointId)) return undefined;
    // One that was renamed is called under its new name, which may be any of them.
    const successors = online.filter(({ code }) => isGone && !project.startable.includes(code));
    return this.onlyByCall(asking, workflow, [workflow, ...(version.target === 'draft' ? [] : successors)]);
  }

  private approvalsOf(asking: Asking, online: StoredWorkflow[]): Promise<Map<string, Approvals>> {
    return this.approvals.of(asking, online, () => this.rules.approvals(asking.sql, online));
  }

  private isRetired(
    asking: Asking,
    workflow: StoredWorkflow,
    online: Map<string, Approvals>,
  ): Promise<boolean> {
    return this.answers.of(asking, ['retired', workflow], () =>
      this.rules.isRetired(asking.sql, workflow, online),
    );
  }

  /** `names` are those under which other workflows may call this one. */
  private async onlyByCall(
    asking: Asking,
    workflow: StoredWorkflow,
    names: WorkflowName[],
  ): Promise<SignoffError | undefined> {
    const { sql, principal } = asking;
    const all = await this.callers.of(asking, [], () => this.rules.callers(sql));
    const callers = names.flatMap((name) => all.get(keyOfName(name)) ?? []);
    if (callers.length === 0) return undefined;
    const { userId } = principal;
    const acts = await this.answers.of(asking, ['acts', workflow, userId], () =>
      this.rules.actsUndecided(sql, workflow, userId),
    );
    // A caller that is itself called after a decision is no better a place to begin.
    const outermost = callers.filter((caller) => !all.has(keyOfName(caller)));
    return acts ? calledOnly(workflow, outermost.length > 0 ? outermost : callers, principal) : undefined;
  }
}

function retiredEntrypoint(
  id: string,
  version: ProjectVersion,
  current: ProjectVersion,
  isGone: boolean,
): SignoffError {
  const nameOf = ({ target }: ProjectVersion): string =>
    target === 'draft' ? 'the draft' : `version ${target}`;
  const target = current.target === 'draft' ? 'draft' : 'latest';
  const ids = current.definition.entrypoints.map((entrypoint) => entrypoint.id);
  const message =
    `${quote(id)} of ${nameOf(version)} cannot be started, since its approvals are not those of ${nameOf(current)}. ` +
    `Use ${nameOf(current)}, with the target ${target}. An open MCP session must connect again to get it.` +
    (isGone ? ` It has no ${quote(id)}, but ${quoteAll(ids)}.` : '');
  return new SignoffError('version_retired', message, { useVersion: current.target });
}

function calledOnly({ code }: WorkflowName, callers: WorkflowName[], principal: Principal): SignoffError {
  const known = callers
    .filter(({ projectId }) => !projectId || hasProject(principal, projectId))
    .map(({ code, projectId }) =>
      projectId
        ? `the entrypoint ${quote(code)} of the project ${quote(projectId)}`
        : `the process ${quote(code)}`,
    );
  const instead =
    unique(known).slice(0, 3).join(' or ') || 'the workflow that calls it, which this key may not use';
  return new SignoffError(
    'forbidden',
    `${quote(code)} is called after an approval, and cannot be started directly. Start ${instead}. ` +
      'Its author can allow a direct start with startable: true.',
  );
}
