import type { ReactElement } from 'react';
import type { Task } from '../api.js';
import { Status, Time } from '../ui/formatting.js';

export function assigneesOf({ users, roles }: Task): string {
  return [...users, ...roles.map((role) => `the role ${role}`)].join(', ') || 'nobody in particular';
}

export function Due({ task: { dueAt, state } }: { task: Task }): ReactElement | undefined {
  if (!dueAt) return undefined;
  return state === 'open' && new Date(dueAt) < new Date() ? <Status of="overdue" /> : <Time at={dueAt} />;
}
