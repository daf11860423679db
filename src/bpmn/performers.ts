import type { Assignment } from '../engine/model/task.js';
import { type Expression, literal } from '../expressions/expression.js';
import type { Diagram } from './diagram.js';
import type { Element } from './element.js';
import { attributeValue, optional } from './expressions.js';

interface Written {
  /** Who must do the task. The candidate `users` and `roles` count only if there is no assignee. */
  assignees: (string | undefined)[];
  users: (string | undefined)[];
  roles: (string | undefined)[];
}

/** Whom a task names, in any dialect. Undefined if it names nobody, or only through code that Signoff cannot run. */
export function performersOf(task: Element, diagram: Diagram): Assignment | undefined {
  const zeebe = task.extension('zeebe', 'assignmentDefinition');
  const vendor = (name: string): (string | undefined)[] => [
    task.attribute('camunda', name),
    zeebe?.text(name),
  ];
  const written: Written = {
    assignees: vendor('assignee'),
    users: vendor('candidateUsers'),
    roles: vendor('candidateGroups'),
  };
  for (const performer of task.extensions('slickflow', 'performer')) {
    const list = /^user$/i.test(performer.text('outerType') ?? '') ? written.users : written.roles;
    list.push(performer.text('outerCode') ?? performer.text('outerId'));
  }
  if (!Object.values(written).flat().some(Boolean)) {
    for (const resource of task.children('resources')) readResource(resource, written);
  }

  const read = (texts: (string | undefined)[]): Expression[] =>
    texts.flatMap(entriesOf).flatMap((text) => optional(diagram, task, 'a performer', text, performer) ?? []);
  if (written.assignees.includes('$INITIATOR')) return { users: [], roles: [], starter: true };
  const assignees = read(written.assignees);
  if (assignees.length > 0) return { users: assignees, roles: [] };
  const [users, roles] = [read(written.users), read(written.roles)];
  return users.length + roles.length > 0 ? { users, roles } : undefined;
}

/** The entries of a list such as `kim, ${others}`. A comma inside an expression separates nothing. */
function entriesOf(text: string | undefined): string[] {
  if (text?.startsWith('=')) return [text];
  return (text?.match(/(?:[$#]\{[^}]*\}|[^,])+/g) ?? []).map((entry) => entry.trim()).filter(Boolean);
}

function performer(text: string): Expression {
  return /^=|[$#]\{/.test(text) ? attributeValue(text) : literal(text);
}

/** A `humanPerformer` is a user. A `potentialOwner` is a role, unless it is written `user(kim)`. */
function readResource(resource: Element, written: Written): void {
  const expression = resource.child('resourceAssignmentExpression')?.child('expression')?.body;
  const text = expression ?? resource.child('resourceRef')?.name;
  if (!text) return;
  if (resource.kind === 'humanPerformer') {
    written.assignees.push(text.replace(/^user\((.*)\)$/, '$1'));
  } else if (resource.kind === 'potentialOwner') {
    for (const entry of entriesOf(text)) {
      const [, kind, name] = entry.match(/^(user|group)\((.*)\)$/) ?? [];
      (kind === 'user' ? written.users : written.roles).push(name ?? entry);
    }
  }
}
