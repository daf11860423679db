import { filterValues, own, type Values } from '../../../base/values.js';
import { mapFiles } from '../../../schema/file-fields.js';
import type { CommandOf } from '../../model/commands.js';
import { START } from '../../model/graph.js';
import type { Machine } from '../../model/machine.js';
import { ROOT } from '../../model/state.js';
import { noteReturned } from '../../rules/values/call-results.js';
import { assertDeclared, assertFilled, readForm, setVariables } from '../variables.js';
import { takeDirections } from './next-steps.js';

export function start(machine: Machine, command: CommandOf<'start'>): void {
  const { parameters, declared, initiators } = machine.topology.graph;
  const { startedBy, depth } = machine.state.run;
  const starter = Object.fromEntries(initiators.map((name) => [name, startedBy]));
  const given = depth > 0 ? handedDown(machine, command.variables) : command.variables;
  if (declared)
    assertDeclared(
      parameters,
      filterValues(given ?? {}, (_, name) => !initiators.includes(name)),
    );
  if (command.kept?.length) machine.state.keptAbove = command.kept;
  noteReturned(machine, command.returned);
  if (command.agreed) machine.state.agreedAbove = true;
  // A child's variables come from its parent's model, not from a caller.
  const inherits = depth > 0 && machine.semantics.sharesVariables;
  setVariables(machine, inherits ? { ...given, ...starter } : starter);
  setVariables(machine, readForm(machine, parameters, inherits ? machine.variables : given));
  assertFilled(parameters, machine.variables);
  takeDirections(machine, command, [START]);
  machine.events.push({ type: 'run.started' });
  machine.moves.push({ type: 'enter', node: START, scope: ROOT, causes: [], token: {} });
}

/** A parent may hand down all that it has, and its files as whole records. */
function handedDown({ topology }: Machine, variables: Values = {}): Values {
  const { parameters, declared } = topology.graph;
  const taken = filterValues(variables, (_, name) => !declared || !!own(parameters, name));
  return mapFiles(parameters, taken, (file) => ({ id: Object(file).id }));
}
