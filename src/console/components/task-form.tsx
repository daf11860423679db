import { useQuery } from '@tanstack/react-query';
import { type KeyboardEvent, type ReactElement, useState } from 'react';
import { dataOf, getNextSteps, getProcessInstance, runProcess, type Task, type Values } from '../api.js';
import { Controls } from '../forms/controls.js';
import { withBlankVerdicts } from '../forms/field-definitions.js';
import { Form, Submit } from '../forms/form.js';
import { textOf } from '../forms/form-data.js';
import { TextArea } from '../forms/inputs.js';
import { NextStepChoice, Performers, readNextSteps } from '../forms/next-steps.js';
import { readControls } from '../forms/read-controls.js';
import { upload } from '../forms/uploads.js';
import { useMe } from '../sign-in.js';
import { Notice } from '../ui/notices.js';
import { ValueList } from '../ui/values.js';

interface TaskFormProps {
  task: Task;
  /** The variables behind the form. An `ask` or `approve` has none. */
  values?: Values;
}

/** Enter in an input would press the first button, and nobody must approve by accident. */
function ignoreEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement && event.target.type !== 'file')
    event.preventDefault();
}

/** The fields whose values someone else has changed since the form was filled in. */
function ChangedValues({
  fields,
  shown,
  now,
}: Record<'fields' | 'shown' | 'now', Values>): ReactElement | undefined {
  const names = Object.keys(fields).filter(
    (name) => JSON.stringify(shown[name]) !== JSON.stringify(now[name]),
  );
  if (names.length === 0) return undefined;
  return (
    <Notice tone="warn">
      <span>Changed since you opened this form. These values stand, unless you change their fields.</span>
      <ValueList values={Object.fromEntries(names.map((name) => [name, now[name]]))} />
    </Notice>
  );
}

/** The label for refusing a task that decides nothing. */
function refuseLabel({ kind, startedBy }: Task, userId: string): string {
  if (kind === 'ask') return 'Decline to answer';
  return startedBy === userId ? 'Give up the request' : 'Refuse';
}

export function TaskForm({ task, values }: TaskFormProps): ReactElement {
  const { userId } = useMe();
  const { taskId, processInstanceId, kind, decides, refusable, verdicts = [] } = task;
  const fields = withBlankVerdicts(task.fields, verdicts);
  const withoutVerdicts = (all: Values = {}): Values =>
    Object.fromEntries(Object.entries(all).filter(([name]) => !verdicts.includes(name)));
  // The initial values are frozen, because refreshed ones would look like changes that the person made.
  const [shown] = useState(withoutVerdicts(values));
  const path = { taskId };
  const next = useQuery({
    queryKey: ['next steps', taskId, userId],
    queryFn: () => dataOf(getNextSteps({ path, body: { userId } })),
    enabled: kind !== 'ask' && kind !== 'approve',
  });
  const unstaffed = next.data?.data.filter((step) => step.takesPerformers) ?? [];

  const variablesNow = async (): Promise<Values | undefined> => {
    if (!values || Object.keys(fields).length === 0) return undefined;
    return withoutVerdicts((await dataOf(getProcessInstance({ path: { processInstanceId } }))).variables);
  };
  const send = async (form: FormData, requestId: string, first: FormData): Promise<unknown> => {
    const approvalStatus = (['agreed', 'refused'] as const).find((choice) => choice === form.get('choice'));
    if (decides && !approvalStatus) throw new Error('Choose Approve or Refuse.');
    const isRefusal = approvalStatus === 'refused';
    const submission = { form, first, upload, isRefusal, variables: await variablesNow() };
    const variables = await readControls(submission, fields);
    const comment = textOf(form, 'comment');
    const body = {
      userId,
      approvalStatus,
      comment,
      variables,
      requestId,
      ...readNextSteps(form, unstaffed),
    };
    return dataOf(runProcess({ path, body }));
  };
  return (
    <Form action={send}>
      <fieldset className="stack" onKeyDown={ignoreEnter}>
        <ChangedValues fields={fields} shown={shown} now={withoutVerdicts(values)} />
        <Controls fields={fields} values={shown} />
        <NextStepChoice />
        <Performers steps={unstaffed} />
        {kind !== 'ask' && <TextArea name="comment" label="Comment" />}
      </fieldset>
      <div className="actions decisive">
        {decides ? <Submit value="agreed">Approve</Submit> : <Submit>Submit</Submit>}
        {(decides || refusable) && (
          <Submit value="refused" tone={decides ? 'danger' : 'plain'}>
            {decides ? 'Refuse' : refuseLabel(task, userId)}
          </Submit>
        )}
      </div>
    </Form>
  );
}
