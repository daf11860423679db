import { type Drawing, drawingOf } from '../bpmn/drawing.js';
import { drawSteps } from '../processes/step-drawing.js';
import { findProcess, sourceOf } from '../processes/store.js';
import { type RunRow, wholeState } from '../runs/store/run-rows.js';
import { pathOf } from '../runs/views/diagram-path.js';
import type { HandlersFor, Services } from './services.js';

export function diagramHandlers({
  database,
  graphs,
  runs,
}: Services): HandlersFor<'getProcessDiagram' | 'getRunDiagram' | 'getRunPath'> {
  async function draw({
    graphId,
    processCode,
    version,
  }: Pick<RunRow, 'graphId' | 'processCode' | 'version'>): Promise<Drawing> {
    const graph = await graphs.of(database, graphId);
    return graph.notation === 'yaml'
      ? drawSteps(graph)
      : drawingOf(await sourceOf(database, processCode, version), graph);
  }

  return {
    getProcessDiagram: async ({ processCode, version }) =>
      draw(await findProcess(database, processCode, version)),

    getRunDiagram: async ({ processInstanceId }, { principal }) =>
      draw(await runs.run(await runs.access(database, principal), processInstanceId)),

    async getRunPath({ processInstanceId }, { principal }) {
      const run = await runs.run(await runs.access(database, principal), processInstanceId);
      return pathOf(await graphs.of(database, run.graphId), await wholeState(database, run));
    },
  };
}
