import { type ReactElement, useState } from 'react';
import { useForm } from './form.js';
import { listOf } from './form-data.js';
import { Choices } from './inputs.js';
import { PersonField } from './person-field.js';

interface Step {
  activityId: string;
  activityName: string;
}

/** Asks which step comes next. It appears after the server has answered `route_required`. */
export function NextStepChoice(): ReactElement | undefined {
  const [steps, setSteps] = useState<Step[]>([]);
  const { apiError } = useForm();
  const offered: Step[] = apiError?.problem.code === 'route_required' ? Object(apiError.problem.options) : [];
  const added = offered.filter((step) => !steps.some(({ activityId }) => activityId === step.activityId));
  if (added.length > 0) setSteps([...steps, ...added]);
  if (steps.length === 0) return undefined;
  const options = steps.map(({ activityId, activityName }) => ({ value: activityId, label: activityName }));
  return <Choices type="checkbox" name="nextActivityId" label="What comes next" required options={options} />;
}

/** Asks who should do each of the next steps that has no assignee. */
export function Performers({ steps }: { steps: Step[] }): ReactElement[] {
  return steps.map(({ activityId, activityName }) => (
    <PersonField
      key={activityId}
      name={`nextPerformers.${activityId}`}
      label={`Who does “${activityName}”`}
      hint="User ids, with commas between."
    />
  ));
}

export function readNextSteps(
  form: FormData,
  steps: Step[] = [],
): { nextActivityId?: string; nextPerformers: Record<string, string[]> } {
  const named = steps.map(({ activityId }): [string, string[]] => [
    activityId,
    listOf(form, `nextPerformers.${activityId}`),
  ]);
  return {
    nextActivityId: form.getAll('nextActivityId').join(',') || undefined,
    nextPerformers: Object.fromEntries(named.filter(([, users]) => users.length > 0)),
  };
}
