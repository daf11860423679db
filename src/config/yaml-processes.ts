import type { ProcessDefinition } from '../bpmn/compile.js';
import { compileSteps, type Workflow } from '../steps/compile.js';
import { reachIn, type World } from './reach.js';
import type { YamlFile } from './yaml-file.js';

/** spec/config/process.schema.yaml describes this, and holds the defaults. */
export interface ProcessEntry extends Workflow {
  code: string;
  name?: string;
  description: string;
  keepOpen?: number[];
  startable?: boolean;
}

export function compileYamlProcess(
  { value, place, source }: YamlFile<ProcessEntry>,
  world: World,
): ProcessDefinition {
  const { code, name = code, description, keepOpen, startable } = value;
  const graph = compileSteps(value, place, reachIn(world));
  return { processCode: code, name, description, graph, source, keepOpen, startable };
}
