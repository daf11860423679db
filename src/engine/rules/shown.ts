import { isDeepStrictEqual } from 'node:util';
import { own, unique, type Values } from '../../base/values.js';
import type { OpenTask } from '../events.js';
import type { Machine } from '../machine.js';
import { tasksAt } from '../people/open-tasks.js';
import { nameOf } from '../variables.js';
import { shows } from './agreed-values.js';
import { offers } from './verdicts.js';

/**
 * An open decision whose text has changed is replaced under a new id, so that nobody agrees to what they have not read.
 * A field of its own form is exempt, since its holder can set that.
 */
export function replaceOutdatedTasks(
  machine: Machine,
  before: Map<number, OpenTask>,
  valuesBefore: Values,
): void {
  const { variables } = machine;
  const stillOpen = [...machine.open].filter(
    ({ round }) => round?.decides && round.seats.some(({ task = 0 }) => before.has(task)),
  );
  if (stillOpen.length === 0) return;
  const changed = unique([...Object.keys(valuesBefore), ...Object.keys(variables)]).filter(
    (name) => !isDeepStrictEqual(own(valuesBefore, name), own(variables, name)),
  );
  const textOf = ({ title, details, files }: OpenTask): unknown => [title, details, files];
  for (const visit of stillOpen) {
    const node = machine.nodeOf(visit);
    const matters = (name: string): boolean =>
      node.kind === 'task' && shows(node, nameOf(machine, name)) && !offers(node, name);
    for (const task of changed.some(matters) ? tasksAt(machine, visit) : []) {
      const [earlier, seat] = [
        before.get(task.number),
        visit.round?.seats.find((one) => one.task === task.number),
      ];
      if (seat && earlier && !isDeepStrictEqual(textOf(earlier), textOf(task)))
        seat.task = machine.nextNumber();
    }
  }
}
