import type { ReactElement } from 'react';

const TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function Time({ at }: { at: string }): ReactElement {
  return (
    <time dateTime={at} title={at}>
      {TIME.format(new Date(at))}
    </time>
  );
}

/** `costCentre` and `cost_centre` as "Cost centre". */
export function inWords(name: string): string {
  const spaced = name
    .replaceAll('_', ' ')
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? '' : 's'}`;
}

// A task is `completed` also when it was refused, so that state has no colour.
const TONES = new Map(
  Object.entries({
    good: ['success', 'agreed', 'online', 'ready'],
    busy: ['running', 'queued', 'indexing'],
    warn: ['waiting_for_input', 'open', 'delayed', 'sent_back'],
    bad: ['incident', 'failed', 'refused', 'timed_out', 'overdue', 'expired', 'rejected'],
  }).flatMap(([tone, states]) => states.map((state) => [state, tone])),
);

export function statusName(status: string): string {
  return status === 'waiting_for_input' ? 'Waiting' : inWords(status);
}

export function Status({ of }: { of: string }): ReactElement {
  return <span className={`status ${TONES.get(of) ?? ''}`}>{statusName(of)}</span>;
}
