import { SignoffError } from '../../../base/errors.js';
import { unique } from '../../../base/values.js';
import { quote, suggest } from '../../../base/wording.js';
import type { Directions } from '../../model/commands.js';
import type { Machine } from '../../model/machine.js';
import { hasTask } from '../../model/node.js';
import { ROOT, type Visit } from '../../model/state.js';
import { mayDecide } from '../../rules/decisions/deciding-tasks.js';
import { assertCanAct } from '../../rules/people/signers.js';
import { notOwnRequest, requestIn } from '../../rules/people/starter.js';
import { optionsOf } from '../routing.js';

// Checks and records a caller's `nextActivityId` and `nextPerformers`.

/** `from` has the nodes that the run is about to leave. */
export function takeDirections(
  machine: Machine,
  directions: Directions,
  from: string[],
  visit?: Visit,
): void {
  if (directions.nextActivityId) choose(machine, directions.nextActivityId, from);
  for (const [id, users] of Object.entries(directions.nextPerformers ?? {})) {
    if (takesPerformers(machine, id, users)) {
      machine.state.performers.push({ visit: visit?.id ?? ROOT, node: id, users: unique(users) });
    }
  }
}

function choose(machine: Machine, nextActivityId: string, from: string[]): void {
  const { topology } = machine;
  const reachable = topology.withinReach(from.flatMap((id) => topology.onward(id)));
  machine.chosen = nextActivityId.split(',').map((id) => id.trim());
  const stray = machine.chosen.find((id) => !reachable.has(id));
  if (stray === undefined) return;
  const options = optionsOf(
    machine,
    from.flatMap((id) => topology.outgoing(id)),
  );
  const hint = suggest(
    stray,
    options.map((option) => option.activityId),
  );
  const message = `nextActivityId ${quote(stray)} is not one of the steps that can come next.${hint}`;
  throw new SignoffError('invalid_arguments', message, { options });
}

function takesPerformers(machine: Machine, id: string, users: string[]): boolean {
  const { topology, state, context } = machine;
  const node = topology.find(id);
  if (!hasTask(node)) {
    const open = topology.tasks.filter(({ task }) => !task.by);
    const hint = suggest(
      id,
      open.map((other) => other.id),
    );
    throw new SignoffError(
      'invalid_arguments',
      `nextPerformers names ${quote(id)}, which is not a task.${hint}`,
    );
  }
  if (node.task.by) {
    machine.warnings.push(
      `nextPerformers.${id} was not used: the model names who does ${machine.label(id)}.`,
    );
    return false;
  }
  const { startedBy, depth } = state.run;
  const isRequest = (): boolean => depth === 0 && users.length === 1 && requestIn(context, topology) === node;
  if (users.includes(startedBy) && !node.task.allowSelf && mayDecide(topology, node) && !isRequest())
    throw notOwnRequest(startedBy, `nextPerformers.${id}: `);
  for (const user of users.filter((one) => one !== startedBy))
    assertCanAct(machine, user, `nextPerformers.${id}: `);
  return true;
}
