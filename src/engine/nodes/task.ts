import { evaluate } from '../../expressions/expression.js';
import { isQuestion, type TaskNode } from '../graph.js';
import type { Machine } from '../machine.js';
import { seatRound } from '../people/assignment.js';
import { dealTasks } from '../people/seats.js';
import { checkStaffing } from '../rules/staffing.js';
import { readSchedule } from '../schedule.js';
import type { Visit } from '../state.js';

/** A visit that is reopened keeps its round, so the step goes to the same people. */
export function openTaskNode(machine: Machine, visit: Visit, node: TaskNode): void {
  // A question whose text cannot be made fails its step, rather than be asked without it.
  for (const text of isQuestion(node) ? [node.title, node.details, node.files] : [])
    if (text) evaluate(text, machine.scopeAt(visit));
  visit.round ??= seatRound(machine, visit, node);
  const { round } = visit;
  if (node.due) round.dueAt = readSchedule(evaluate(node.due, machine.scopeAt(visit)), machine.context).at;
  checkStaffing(machine, { visit, node, round });
  // Votes that could never pass would only end in a refusal that nobody made.
  if (visit.incident && round.countersign && !round.seats.some((seat) => seat.vote || seat.roles.length > 0))
    return;
  dealTasks(machine, node, round);
}
