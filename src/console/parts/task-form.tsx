import { useQuery } from '@tanstack/react-query';
import type { KeyboardEvent, ReactElement } from 'react';
import { answer, getNextSteps, runProcess, type Task, type Values } from '../api.js';
import { Controls, readControls } from '../forms/controls.js';
import { Performers, readDirections, WayChoice } from '../forms/directions.js';
import { TextArea } from '../forms/field.js';
import { Form, Submit, textOf } from '../forms/form.js';
import { useMe } from '../session.js';

interface TaskFormProps {
  task: Task;
  values: Values;
  /** No other step of the run has been acted on before this one. */
  isFirst: boolean;
}

/** Enter in a box would press the first button, and nobody must agree by accident. */
function ignoreEnter(event: KeyboardEvent): void {
  if (event.key === 'Enter' && event.target instanceof HTMLInputElement && event.target.type !== 'file')
    event.preventDefault();
}

export function TaskForm({ task, values, isFirst }: TaskFormProps): ReactElement {
  const { userId } = useMe();
  const { taskId, kind, fields, startedBy } = task;
  const path = { taskId };
  const next = useQuery({
    queryKey: ['next steps', taskId, userId],
    queryFn: () => answer(getNextSteps({ path, body: { userId } })),
    enabled: kind !== 'ask' && kind !== 'approve',
  });
  const unstaffed = next.data?.data.filter((step) => step.takesPerformers) ?? [];
  const isRequest = kind === 'user' && isFirst && startedBy === userId;
  const isDecision = !isRequest && !['ask', 'resubmit', 'external'].includes(kind);

  const send = async (form: FormData, requestId: string): Promise<unknown> => {
    const approvalStatus = (['agreed', 'refused'] as const).find((choice) => choice === form.get('choice'));
    if (isDecision && !approvalStatus) throw new Error('Choose Agree or Refuse.');
    const variables = await readControls(form, fields, values);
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
        <Controls fields={fields} values={values} />
        <WayChoice />
        <Performers steps={unstaffed} />
        {kind !== 'ask' && <TextArea name="comment" label="Comment" />}
      </fieldset>
      <div className="actions decisive">
        {isDecision ? <Submit value="agreed">Agree</Submit> : <Submit>Submit</Submit>}
        {isDecision && (
          <Submit value="refused" tone="danger">
            Refuse
          </Submit>
        )}
      </div>
    </Form>
  );
}
