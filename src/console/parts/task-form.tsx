import { useQuery } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactElement, useState } from 'react';
import { answer, getNextSteps, getProcessInstance, runProcess, type Task, type Values } from '../api.js';
import { Controls } from '../forms/controls.js';
import { Performers, readDirections, WayChoice } from '../forms/directions.js';
import { textOf } from '../forms/entries.js';
import { TextArea } from '../forms/field.js';
import { upload } from '../forms/files.js';
import { Form, Submit } from '../forms/form.js';
import { readControls } from '../forms/reading.js';
import { useMe } from '../session.js';
import { Notice } from '../ui/page.js';
import { Data } from '../ui/values.js';

interface TaskFormProps {
  task: Task;
  /** The variables behind the form. An `ask` or `approve` has none. */
  values?: Values;
  /** No other step has been acted on before this one, in this run or one that called it. */
  isFirst: boolean;
}

/** Enter in a box would press the first button, and nobody must agree by accident. */
function ignoreEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement && event.target.type !== 'file')
    event.preventDefault();
}

/** The fields whose values someone else has changed since the form was filled in. */
function Newer({ fields, shown, now }: Record<'fields' | 'shown' | 'now', Values>): ReactElement | undefined {
  const names = Object.keys(fields).filter(
    (name) => JSON.stringify(shown[name]) !== JSON.stringify(now[name]),
  );
  if (names.length === 0) return undefined;
  return (
    <Notice tone="warn">
      <span>Changed since you opened this form. These values stand, unless you change their fields.</span>
      <Data values={Object.fromEntries(names.map((name) => [name, now[name]]))} />
    </Notice>
  );
}

export function TaskForm({ task, values, isFirst }: TaskFormProps): ReactElement {
  const { userId } = useMe();
  const { taskId, processInstanceId, kind, fields, startedBy } = task;
  // New values in the controls would pass for changes that the person made.
  const [shown] = useState(values ?? {});
  const path = { taskId };
  const next = useQuery({
    queryKey: ['next steps', taskId, userId],
    queryFn: () => answer(getNextSteps({ path, body: { userId } })),
    enabled: kind !== 'ask' && kind !== 'approve',
  });
  const unstaffed = next.data?.data.filter((step) => step.takesPerformers) ?? [];
  // Only a guess, so it chooses the wording and never takes Refuse away.
  const isRequest = kind === 'user' && isFirst && startedBy === userId;
  const isDecision = !isRequest && !['ask', 'resubmit', 'external'].includes(kind);

  const variablesNow = async (): Promise<Values | undefined> => {
    if (!values || Object.keys(fields).length === 0) return undefined;
    return (await answer(getProcessInstance({ path: { processInstanceId } }))).variables;
  };
  const send = async (form: FormData, requestId: string, first: FormData): Promise<unknown> => {
    const approvalStatus = (['agreed', 'refused'] as const).find((choice) => choice === form.get('choice'));
    if (isDecision && !approvalStatus) throw new Error('Choose Agree or Refuse.');
    const isRefusal = approvalStatus === 'refused';
    const reading = { form, first, upload, isRefusal, variables: await variablesNow() };
    const variables = await readControls(reading, fields);
    const comment = textOf(form, 'comment');
    const body = {
      userId,
      approvalStatus,
      comment,
      variables,
      requestId,
      ...readDirections(form, unstaffed),
    };
    return answer(runProcess({ path, body }));
  };
  return (
    <Form action={send}>
      <fieldset className="stack" onKeyDown={ignoreEnter}>
        <Newer fields={fields} shown={shown} now={values ?? {}} />
        <Controls fields={fields} values={shown} />
        <WayChoice />
        <Performers steps={unstaffed} />
        {kind !== 'ask' && <TextArea name="comment" label="Comment" />}
      </fieldset>
      <div className="actions decisive">
        {isDecision ? <Submit value="agreed">Agree</Submit> : <Submit>Submit</Submit>}
        {(isDecision || isRequest) && (
          <Submit value="refused" tone={isRequest ? 'plain' : 'danger'}>
            Refuse
          </Submit>
        )}
      </div>
    </Form>
  );
}
