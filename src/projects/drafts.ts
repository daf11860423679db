import type { People } from '../base/people.js';
import { type Problem, Report, refusedFile } from '../base/problems.js';
import { quote } from '../base/wording.js';
import { compileProject, outlineOf, type ProjectDefinition, type ProjectEntry } from '../config/projects.js';
import { type ProjectOutline, parametersByCode, type SpecWithConnections } from '../config/step-resolver.js';
import { conformFile, parseYamlText } from '../config/yaml-file.js';
import type { Sql } from '../db/database.js';
import type { Graph } from '../engine/model/graph.js';
import type { Graphs } from '../processes/graphs.js';
import { publishedProcesses } from '../processes/store.js';
import { Review } from '../steps/review.js';
import { type Callees, loadOnDemand } from './callees.js';
import { type ProjectVersions, projectRow } from './projects.js';

/** Compiles a project that came over the API, against what the database holds. */
export class Drafts {
  constructor(
    /** A reload replaces it. */
    public spec: SpecWithConnections,
    private readonly versions: ProjectVersions,
    private readonly graphs: Graphs,
    private readonly callees: Callees,
    private readonly nesting: number,
  ) {}

  async compile(
    sql: Sql,
    projectId: string,
    text: string,
    people: People,
  ): Promise<{ definition: ProjectDefinition; warnings: Problem[] }> {
    const report = new Report();
    const file = conformFile<ProjectEntry>(
      parseYamlText(text, report, this.nesting),
      this.spec.files.project,
    );
    if (!file) throw refusedFile(report.errors);
    if (file.value.id !== projectId)
      file.place.at('id').error(`The id must be that of the URL, ${quote(projectId)}.`);

    const processes: { processCode: string; graph: Graph }[] = [];
    for (const { processCode, graphId } of await publishedProcesses(sql))
      processes.push({ processCode, graph: await this.graphs.of(sql, graphId) });
    const projects = new Map<string, ProjectOutline>();
    for (const id of Object.values(file.value.related)) {
      const other = await projectRow(sql, id);
      if (other) projects.set(id, (await this.versions.of(sql, other.draftId)).definition);
    }
    projects.set(projectId, outlineOf(file.value));

    const { operations } = this.spec;
    const world = {
      operations,
      people,
      processes: parametersByCode(processes),
      projects,
      review: new Review(),
    };
    const definition = compileProject(file, world);
    const callables = this.callees.of(sql);
    if (report.errors.length === 0) await loadOnDemand(() => world.review.finish(callables));
    if (report.errors.length > 0) throw refusedFile(report.errors);
    return { definition, warnings: report.warnings };
  }
}
