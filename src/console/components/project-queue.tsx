import { type ReactElement, useState } from 'react';
import { dataOf, type GetProjectResponse, setQueueGates } from '../api.js';
import { badField } from '../api-error.js';
import { isChanged, textOf } from '../forms/form-data.js';
import { Choices, Field } from '../forms/inputs.js';
import { useMe } from '../sign-in.js';
import { FormDialog } from '../ui/form-dialog.js';
import { Card } from '../ui/page.js';
import { DescriptionList } from '../ui/values.js';

/** Validated here, because JSON would turn NaN into null, which removes the limit. */
function limitIn(form: FormData, field: string): number | null {
  const typed = textOf(form, field);
  if (typed === undefined) return null;
  if (/^\d{1,15}$/.test(typed)) return Number(typed);
  throw badField(field, 'must be a whole number, or empty.');
}

function GateFields({ queue }: Pick<GetProjectResponse, 'queue'>): ReactElement {
  // The initial values are frozen, because refreshed ones would look like changes that the person made.
  const [{ paused, maxRunning, maxQueued }] = useState(queue);
  return (
    <>
      <Choices
        type="checkbox"
        name="paused"
        label="Pause"
        options={[{ value: 'yes', label: 'Refuse new runs, and hold back those that wait' }]}
        chosen={paused ? ['yes'] : []}
      />
      <Field
        name="maxRunning"
        label="Most runs at work"
        inputMode="numeric"
        defaultValue={maxRunning ?? ''}
        hint="Empty means no limit."
      />
      <Field
        name="maxQueued"
        label="Most runs in the queue"
        inputMode="numeric"
        defaultValue={maxQueued ?? ''}
        hint="Empty means no limit."
      />
    </>
  );
}

export function QueueGates({ project: { projectId, queue } }: { project: GetProjectResponse }): ReactElement {
  const { paused, maxRunning, maxQueued, running, queued } = queue;
  // Only changed settings are sent, so as not to undo what someone else has set in the meantime.
  const save = (form: FormData, requestId: string, first: FormData): Promise<unknown> => {
    const limit = (name: string): number | null | undefined =>
      isChanged(form, first, name) ? limitIn(form, name) : undefined;
    const body = {
      paused: isChanged(form, first, 'paused') ? form.has('paused') : undefined,
      maxRunning: limit('maxRunning'),
      maxQueued: limit('maxQueued'),
      requestId,
    };
    return dataOf(setQueueGates({ path: { projectId }, body }));
  };
  const change = (
    <FormDialog label="Change the gates" confirm="Save" action={save} isFresh>
      <GateFields queue={queue} />
    </FormDialog>
  );
  const load = (count: number, most: number | null): string =>
    `${count}, ${most === null ? 'with no limit' : `of at most ${most}`}`;
  return (
    <Card title="Queue" actions={useMe().can('definitions.write') && change}>
      <DescriptionList
        of={[
          ['State', paused ? 'Paused' : 'Open'],
          ['At work', load(running, maxRunning)],
          ['Queued', load(queued, maxQueued)],
        ]}
      />
      <small>A run that waits for a person, a timer or another run is not at work.</small>
    </Card>
  );
}
