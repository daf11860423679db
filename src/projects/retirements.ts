import type { Principal } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { quote } from '../base/wording.js';
import { lockFor, type Sql } from '../db/database.js';
import type { Graphs } from '../processes/graphs.js';
import { everyVersion, type NewestProcess, pinnedProcess, publishedProcesses } from '../processes/store.js';
import type { Callees } from './callees.js';
import { everyProject, type ProjectRow, type ProjectVersions, releasesOf } from './projects.js';
import { StartRules, type StoredWorkflow, storedEntrypoints, storedProcess } from './start-rules.js';

/**
 * The versions that can no longer be started now that `version` is online. A release counts if any of its entrypoints
 * does.
 */
export interface Retirement<Version> {
  version: Version;
  retires: Version[];
}

export interface Retired {
  /** By code. */
  processes: Map<string, Retirement<number>>;
  /** By id. */
  projects: Map<string, Retirement<string>>;
}

/** Tells the author of a change which versions it retires. */
export class Retirements {
  private readonly rules: StartRules;

  constructor(
    graphs: Graphs,
    private readonly versions: ProjectVersions,
    callees: Callees,
  ) {
    this.rules = new StartRules(graphs, versions, callees);
  }

  /** Runs a change to the definitions, then audits and returns the versions that it has retired. */
  async during(tx: Sql, principal: Principal, change: () => Promise<unknown>): Promise<Retired> {
    await lockFor(tx, 'definitions');
    const newest = new Map((await publishedProcesses(tx)).map((process) => [process.processCode, process]));
    const online = new Map((await everyProject(tx)).map(({ id, onlineId }) => [id, onlineId]));
    await change();
    const retired: Retired = { processes: new Map(), projects: new Map() };
    for (const process of await publishedProcesses(tx)) {
      const retires = await this.ofProcess(tx, process, newest.get(process.processCode));
      if (retires.length > 0)
        retired.processes.set(process.processCode, { version: process.version, retires });
    }
    for (const project of await everyProject(tx)) {
      const retirement = await this.ofProject(tx, project, online.get(project.id));
      if (retirement?.retires.length) retired.projects.set(project.id, retirement);
    }
    const events = [
      ...[...retired.processes].map(([processCode, retirement]) => ({ processCode, ...retirement })),
      ...[...retired.projects].map(([projectId, retirement]) => ({ projectId, ...retirement })),
    ];
    await audit(
      tx,
      principal,
      events.map((details) => ({ type: 'release.versions_retired', details })),
    );
    return retired;
  }

  /** Warns of each online release that has pinned a retired version of one of these processes. */
  async stalePins(sql: Sql, codes: string[]): Promise<string[]> {
    const processes = (await publishedProcesses(sql)).filter(({ processCode }) =>
      codes.includes(processCode),
    );
    const warnings: string[] = [];
    for (const { id, onlineId } of await everyProject(sql)) {
      if (!onlineId) continue;
      const { target, pins } = await this.versions.of(sql, onlineId);
      for (const [code, pinned] of Object.entries(pins)) {
        const newest = processes.find(({ processCode }) => processCode === code);
        if (!newest || newest.version === pinned || newest.keepOpen.includes(pinned)) continue;
        const retires = await this.retiring(sql, [storedProcess(newest)]);
        if (await retires(storedProcess(await pinnedProcess(sql, code, pinned))))
          warnings.push(
            `Project ${quote(id)}, version ${target}, still calls version ${pinned} of ${quote(code)}, whose approvals ` +
              `are not those of version ${newest.version}. Release the project again to call that.`,
          );
      }
    }
    return warnings;
  }

  private async ofProcess(sql: Sql, newest: NewestProcess, earlier?: NewestProcess): Promise<number[]> {
    if (newest.version === 1 || newest.version === earlier?.version) return [];
    const now = await this.retiring(sql, [storedProcess(newest)]);
    const before = await this.retiring(sql, earlier ? [storedProcess(earlier)] : []);
    const retires: number[] = [];
    for (const process of await everyVersion(sql, newest.processCode)) {
      const { version } = process;
      if (version === newest.version || newest.keepOpen.includes(version)) continue;
      const wasOpen = async (): Promise<boolean> =>
        !!earlier?.keepOpen.includes(version) || !(await before(storedProcess(process)));
      if ((await now(storedProcess(process))) && (await wasOpen())) retires.push(version);
    }
    return retires;
  }

  private async ofProject(
    sql: Sql,
    { id: projectId, onlineId, keepOpen }: ProjectRow,
    earlierId?: number | null,
  ): Promise<Retirement<string> | undefined> {
    if (!onlineId || onlineId === earlierId) return undefined;
    const entrypointsOf = async (id: number): Promise<StoredWorkflow[]> =>
      storedEntrypoints(await this.versions.of(sql, id));
    const now = await this.retiring(sql, await entrypointsOf(onlineId));
    const before = await this.retiring(sql, earlierId ? await entrypointsOf(earlierId) : []);
    const retires: string[] = [];
    for (const { id, version } of (await releasesOf(sql, projectId)).toReversed()) {
      if (id === onlineId || keepOpen.includes(version)) continue;
      for (const entrypoint of await entrypointsOf(id)) {
        if (retires.includes(version) || !(await now(entrypoint))) continue;
        if (!(await before(entrypoint))) retires.push(version);
      }
    }
    return { version: (await this.versions.of(sql, onlineId)).target, retires };
  }

  /** Returns a function that tells whether a workflow is retired while these are online. */
  private async retiring(
    sql: Sql,
    online: StoredWorkflow[],
  ): Promise<(workflow: StoredWorkflow) => Promise<boolean>> {
    const approvals = await this.rules.approvals(sql, online);
    return (workflow) => this.rules.isRetired(sql, workflow, approvals);
  }
}

/** The warnings to log when a config folder retires versions. */
export function retirementNotes({ processes, projects }: Retired): string[] {
  const note = (subject: string, { version, retires }: Retirement<string | number>): string =>
    `${subject}, version ${version}, retires ${retires.join(', ')}, whose approvals differ. ` +
    'Runs under way go on. To let callers start such a version, list it under keepOpen.';
  return [
    ...[...processes].map(([code, retirement]) => note(`Process ${quote(code)}`, retirement)),
    ...[...projects].map(([id, retirement]) => note(`Project ${quote(id)}`, retirement)),
  ];
}
