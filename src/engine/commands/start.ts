import type { CommandOf } from '../command.js';
import { START } from '../graph.js';
import type { Machine } from '../machine.js';
import { ROOT } from '../state.js';
import { assertFilled, readForm, write } from '../variables.js';
import { takeDirections } from './directions.js';

export function start(machine: Machine, command: CommandOf<'start'>): void {
  const { parameters, initiators } = machine.topology.graph;
  const { startedBy, depth } = machine.state.run;
  const starter = Object.fromEntries(initiators.map((name) => [name, startedBy]));
  // A child's variables come from its parent's model, not from a caller.
  write(machine, depth > 0 ? { ...command.variables, ...starter } : starter);
  write(machine, readForm(machine, parameters, depth > 0 ? machine.variables : command.variables));
  assertFilled(parameters, machine.variables);
  takeDirections(machine, command, [START]);
  machine.events.push({ type: 'run.started' });
  machine.moves.push({ type: 'enter', node: START, scope: ROOT, causes: [], token: {} });
}
