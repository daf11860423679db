import { type Context, createContext, type ReactElement, useContext } from 'react';

/** The server's time zone. Dates are shown in it everywhere, because the rules of a workflow use it. */
export const TimeZone: Context<string> = createContext('UTC');

export function Time({ at }: { at: string }): ReactElement {
  const timeZone = useContext(TimeZone);
  const written = (timeStyle: 'short' | 'long'): string =>
    new Date(at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle, timeZone });
  return (
    <time dateTime={at} title={written('long')}>
      {written('short')}
    </time>
  );
}

/** Turns `costCentre` or `cost_centre` into "Cost centre". */
export function humanize(name: string): string {
  const spaced = name
    .replaceAll('_', ' ')
    .replace(/(?<=[a-z])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`);
  return spaced.charAt(0).toUpperCase() + spaced.slice(1);
}

export function pluralize(count: number, noun: string): string {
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
  return status === 'waiting_for_input' ? 'Waiting' : humanize(status);
}

export function Status({ of }: { of: string }): ReactElement {
  return <span className={`status ${TONES.get(of) ?? ''}`}>{statusName(of)}</span>;
}
