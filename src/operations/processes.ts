import type { components } from '../../generated/api.js';
import type { Principal } from '../access/principal.js';
import { Report, refusedFile } from '../base/problems.js';
import { compileBpmn, missingCallees } from '../bpmn/compile.js';
import { callablesOf } from '../config/step-resolver.js';
import { DeployChecks } from '../engine/rules/deploy-checks.js';
import { describeGraph } from '../processes/describe.js';
import {
  deploy,
  findProcess,
  listProcesses,
  listVersions,
  type PublishedProcess,
  publishedProcesses,
  unpublish,
} from '../processes/store.js';
import { loadOnDemand } from '../projects/callees.js';
import { cannotStart } from '../projects/start-checks.js';
import type { HandlersFor, Services } from './services.js';

type Names =
  'listProcesses' | 'listProcessVersions' | 'describeProcess' | 'deployProcess' | 'unpublishProcess';

export function processHandlers({
  database,
  graphs,
  callees,
  starts,
  retirements,
}: Services): HandlersFor<Names> {
  async function viewOf(
    process: PublishedProcess,
    principal: Principal,
  ): Promise<components['schemas']['Process']> {
    const { processCode, version, name, description } = process;
    const obstacle = await starts.obstacleToProcess(database, principal, process);
    return { processCode, version, name, description, ...cannotStart(obstacle) };
  }

  return {
    async listProcesses(input, { principal }) {
      const page = await listProcesses(database, input);
      const data: components['schemas']['Process'][] = [];
      for (const process of page.data) data.push(await viewOf(process, principal));
      return { ...page, data };
    },

    async listProcessVersions(input) {
      await findProcess(database, input.processCode);
      return listVersions(database, input.processCode, input);
    },

    async describeProcess({ processCode, version }, { principal }) {
      const process = await findProcess(database, processCode, version);
      return {
        ...(await viewOf(process, principal)),
        ...describeGraph(await graphs.of(database, process.graphId)),
      };
    },

    async deployProcess({ body }, call) {
      const report = new Report();
      const deployChecks = new DeployChecks();
      const definitions = await compileBpmn({ source: body }, report, deployChecks);
      const callables = callees.of(database, null, callablesOf(callees.operations, definitions).calleeOf);
      if (report.errors.length === 0) await loadOnDemand(() => deployChecks.finish(callables));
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
        const { processes } = await retirements.during(tx, call.principal, async () => {
          for (const definition of definitions) {
            data.push({
              processCode: definition.processCode,
              version: await deploy(tx, { ...definition, warnings }, 'api', call.principal),
            });
          }
        });
        const stale = await retirements.stalePins(
          tx,
          data.map(({ processCode }) => processCode),
        );
        return {
          data: data.map((deployed) => ({ ...deployed, ...processes.get(deployed.processCode) })),
          warnings: [...warnings, ...stale.map((message) => ({ line: 0, column: 0, message }))],
        };
      });
    },

    unpublishProcess: ({ processCode }, call) =>
      call.write(async (tx) => {
        await unpublish(tx, processCode, call.principal);
        return {};
      }),
  };
}
