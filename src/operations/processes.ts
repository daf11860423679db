import { Report, refusedFile } from '../base/problems.js';
import { missingCallees } from '../bpmn/callees.js';
import { compileBpmn } from '../bpmn/compile.js';
import { callablesOf } from '../config/reach.js';
import { describeGraph } from '../processes/describe.js';
import {
  deploy,
  findProcess,
  listProcesses,
  listVersions,
  publishedProcesses,
  unpublish,
} from '../processes/store.js';
import { reading } from '../projects/callees.js';
import { Review } from '../steps/review.js';
import type { Area, Services } from './services.js';

type Names =
  'listProcesses' | 'listProcessVersions' | 'describeProcess' | 'deployProcess' | 'unpublishProcess';

export function processHandlers({ database, graphs, callees }: Services): Area<Names> {
  return {
    listProcesses: (input) => listProcesses(database, input),

    async listProcessVersions(input) {
      await findProcess(database, input.processCode);
      return listVersions(database, input.processCode, input);
    },

    async describeProcess({ processCode, version }) {
      const { graphId, ...summary } = await findProcess(database, processCode, version);
      return { ...summary, ...describeGraph(await graphs.of(database, graphId)) };
    },

    async deployProcess({ body }, call) {
      const report = new Report();
      const review = new Review();
      const definitions = await compileBpmn({ source: body }, report, review);
      const callables = callees.of(database, null, callablesOf(callees.operations, definitions).calleeOf);
      if (report.errors.length === 0) await reading(() => review.finish(callables));
      if (report.errors.length > 0) throw refusedFile(report.errors);
      return call.write(async (tx) => {
        const known = [...(await publishedProcesses(tx)), ...definitions].map(
          ({ processCode }) => processCode,
        );
        const warnings = [
          ...report.warnings,
          ...definitions.flatMap(({ graph }) => missingCallees(graph, known)),
        ];
        const data: { processCode: string; version: number }[] = [];
        for (const definition of definitions) {
          data.push({
            processCode: definition.processCode,
            version: await deploy(tx, { ...definition, warnings }, 'api', call.principal),
          });
        }
        return { data, warnings };
      });
    },

    unpublishProcess: ({ processCode }, call) =>
      call.write(async (tx) => {
        await unpublish(tx, processCode, call.principal);
        return {};
      }),
  };
}
