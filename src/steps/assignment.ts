import type { Place } from '../base/problems.js';
import type { Assignment, Quorum } from '../engine/graph.js';
import type { Expression } from '../expressions/expression.js';
import { valueAt } from './values.js';

/** Who does a step, as YAML says it. */
export interface By {
  user?: string;
  users?: string[] | string;
  role?: string;
  manager?: boolean;
  starter?: boolean;
}

/** Undefined when it names nobody. */
export function assignmentAt(by: By, place: Place): Assignment | undefined {
  const read = (key: 'user' | 'users' | 'role'): Expression[] =>
    by[key] === undefined ? [] : [valueAt(by[key], place.at(key))];
  const { manager, starter } = by;
  const assignment = { users: [...read('user'), ...read('users')], roles: read('role'), manager, starter };
  return assignment.users.length + assignment.roles.length > 0 || manager || starter ? assignment : undefined;
}

/** `all`, a count, or a share below 1. */
export function quorumOf(value: number | 'all'): Quorum {
  if (value === 'all') return { kind: 'all' };
  return value < 1 ? { kind: 'share', share: value } : { kind: 'count', count: value };
}
