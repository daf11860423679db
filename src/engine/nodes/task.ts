import { evaluate } from '../../expressions/expression.js';
import { readSchedule } from '../flow/schedule.js';
import { isQuestion, type TaskNode } from '../model/graph.js';
import type { Machine } from '../model/machine.js';
import type { Visit } from '../model/state.js';
import { assignSigners } from '../rules/people/assignment.js';
import { openTasksInTurn } from '../rules/people/signers.js';
import { checkStaffing } from '../rules/people/staffing.js';

/** A visit that is reopened keeps its round, so the step goes to the same people. */
export function openTaskNode(machine: Machine, visit: Visit, node: TaskNode): void {
  // A question whose text cannot be made fails its step, rather than be asked without it.
  for (const text of isQuestion(node) ? [node.title, node.details, node.files] : [])
    if (text) evaluate(text, machine.scopeAt(visit));
  visit.signing ??= assignSigners(machine, visit, node);
  const { signing } = visit;
  if (node.due) signing.dueAt = readSchedule(evaluate(node.due, machine.scopeAt(visit)), machine.context).at;
  checkStaffing(machine, { visit, node, signing });
  // Votes that could never pass would only end in a refusal that nobody made.
  if (
    visit.incident &&
    signing.countersign &&
    !signing.signers.some((signer) => signer.vote || signer.roles.length > 0)
  )
    return;
  openTasksInTurn(machine, node, signing);
}
