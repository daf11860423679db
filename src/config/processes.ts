import { messageOf } from '../base/errors.js';
import type { Person } from '../base/people.js';
import { unique } from '../base/values.js';
import { quote, suggest } from '../base/wording.js';
import { missingCallees } from '../bpmn/callees.js';
import { compileBpmn, type ProcessDefinition } from '../bpmn/compile.js';
import { decodeXml } from '../bpmn/decode.js';
import type { Bind } from '../bpmn/reading.js';
import { checkInput, checkUnattended, operationAt } from './calls.js';
import type { Folder } from './folder.js';
import type { Spec } from './spec.js';
import { readYaml, type YamlFile } from './yaml-file.js';

const DIAGRAM = /\.bpmn(20\.xml)?$/i;
const BIND = /\.bind\.ya?ml$/i;

export async function readProcesses(
  folder: Folder,
  spec: Spec,
  people: Person[],
): Promise<ProcessDefinition[]> {
  const names = folder.list('processes');
  const stems = names.filter((name) => DIAGRAM.test(name)).map((name) => name.replace(DIAGRAM, ''));
  const binds = new Map<string, string>();
  for (const name of names.filter((other) => !DIAGRAM.test(other))) {
    const stem = stems.find((other) => other.toLowerCase() === name.replace(BIND, '').toLowerCase());
    if (stem && BIND.test(name) && !binds.has(stem)) binds.set(stem, name);
    else if (/\.ya?ml$/i.test(name))
      folder.error(
        name,
        `It binds no diagram.${suggest(
          name,
          stems.map((other) => `${other}.bind.yaml`),
        )}`,
      );
    else folder.warn(name, 'The file is not read: a process is a .bpmn or .bpmn20.xml file.');
  }

  const files = new Map<string, string>();
  const processes: ProcessDefinition[] = [];
  for (const name of names.filter((other) => DIAGRAM.test(other))) {
    const bindName = binds.get(name.replace(DIAGRAM, ''));
    const bind = bindName === undefined ? undefined : readYaml<Bind>(folder, bindName, spec.files.bind);
    const source = sourceOf(folder, name);
    const compiled =
      source === undefined
        ? []
        : await compileBpmn({ source, file: folder.display(name), bind }, folder.report);
    if (bind) checkBind(bind, compiled, spec, people);
    for (const { processCode } of compiled) {
      const twin = files.get(processCode);
      if (twin) folder.error(name, `The process ${quote(processCode)} is already defined in ${twin}.`);
      files.set(processCode, name);
    }
    processes.push(...compiled);
  }
  for (const { processCode, graph } of processes) {
    for (const warning of missingCallees(graph, [...files.keys()]))
      folder.warn(files.get(processCode) ?? '', warning.message);
  }
  return processes;
}

function sourceOf(folder: Folder, name: string): string | undefined {
  const bytes = folder.bytes(name, 'bpmnBytes');
  try {
    return bytes && decodeXml(bytes);
  } catch (error) {
    folder.error(name, messageOf(error));
    return undefined;
  }
}

/** What only the whole config can tell about a bind file: its operations and its roles. */
function checkBind(
  { value, place }: YamlFile<Bind>,
  processes: ProcessDefinition[],
  spec: Spec,
  people: Person[],
): void {
  for (const node of processes.flatMap(({ graph }) => graph.nodes)) {
    if (node.kind !== 'call') continue;
    const at = place.at('steps', node.id);
    const operation = operationAt(node.operation, spec.operations, at.at('call'));
    if (operation) checkUnattended(operation, at.at('call'));
    if (operation) checkInput(operation, node.with, at.at('with'));
  }
  const roles = unique(people.flatMap((person) => person.roles));
  for (const [id, { role }] of Object.entries(value.assign ?? {})) {
    if (role === undefined || roles.includes(role) || /^=|\{\{|,/.test(role)) continue;
    place
      .at('assign', id, 'role')
      .warn(`Nobody in people.yaml has the role ${quote(role)}.${suggest(role, roles)}`);
  }
}
