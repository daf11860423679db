import type { ReactElement, ReactNode } from 'react';
import { Link } from 'react-router';
import type { Task, Values } from '../api.js';
import { Status, Time } from '../ui/words.js';

const DEEDS: Record<string, string> = {
  agreed: 'signed off',
  refused: 'refused',
  submitted: 'submitted',
  withdrawn: 'withdrew',
  sent_back: 'sent back',
  rejected: 'rejected',
  delegated: 'delegated',
  reassigned: 'reassigned',
  signer_added: 'added a signer to',
};

export function holdersOf({ users, roles }: Task): string {
  return [...users, ...roles.map((role) => `the role ${role}`)].join(', ') || 'nobody in particular';
}

export function Due({ task: { dueAt, state } }: { task: Task }): ReactElement | undefined {
  if (!dueAt) return undefined;
  return state === 'open' && new Date(dueAt) < new Date() ? <Status of="overdue" /> : <Time at={dueAt} />;
}

const TONES: Record<string, string> = {
  agreed: 'good',
  refused: 'bad',
  rejected: 'bad',
  sent_back: 'warn',
  failed: 'bad',
};
const COMPLETING = ['agreed', 'refused', 'submitted'];

export function deedOf({ userId, action, activityName, to }: Values): string | undefined {
  const deed = DEEDS[String(action)];
  const receivers = ['delegated', 'signer_added', 'reassigned'].includes(String(action))
    ? `: ${[to].flat().join(', ')}`
    : '';
  return deed && `${userId} ${deed} “${activityName}”${receivers}`;
}

/** One entry of a timeline. */
export function Moment({
  event,
  currentTaskId,
  children,
}: {
  event: Values & { at: string };
  /** The task of the page, which needs no link. */
  currentTaskId?: number;
  children: ReactNode;
}): ReactElement {
  const { action, status, taskId } = event;
  return (
    <li className={TONES[String(action ?? status)]}>
      <span>{children}</span>
      {typeof event.comment === 'string' && <q>{event.comment}</q>}
      <small>
        <Time at={event.at} />
        {COMPLETING.includes(String(action)) && taskId !== currentTaskId && (
          <>
            {' · '}
            <Link to={`/tasks/${taskId}`}>View task</Link>
          </>
        )}
      </small>
    </li>
  );
}
