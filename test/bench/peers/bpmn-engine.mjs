// As its docs advise for speed: the source is parsed once and kept out of the state, and counters are not tracked.

import * as elements from 'bpmn-elements';
import { Engine } from 'bpmn-engine';
import BpmnModdle from 'bpmn-moddle';
import serialize, { TypeResolver } from 'moddle-context-serializer';
import { hostApprovals } from './approvals.mjs';

const sourceContext = serialize(await new BpmnModdle().fromXML(process.env.BPMN), TypeResolver(elements));
const newEngine = () => new Engine({ sourceContext, settings: { disableTrackState: true } });

async function saved(engine, execution) {
  const open = execution.getPostponed()[0]?.id;
  const state = await engine.getState();
  for (const definition of state.definitions) delete definition.source;
  return { state, open };
}

await hostApprovals({
  async start(variables) {
    const engine = newEngine();
    return saved(engine, await engine.execute({ variables }));
  },
  async advance(state, id, comment) {
    const engine = newEngine().recover(state);
    const execution = await engine.resume();
    execution.signal({ id, comment });
    return saved(engine, execution);
  },
});
