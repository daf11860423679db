import { type ReactElement, useState } from 'react';
import { listOf } from './entries.js';
import { Choices } from './field.js';
import { useForm } from './form.js';
import { PersonField } from './people.js';

interface Step {
  activityId: string;
  activityName: string;
}

/** Where a diagram leaves the way to the person, the server says so, and this then asks for it. */
export function WayChoice(): ReactElement | undefined {
  const [ways, setWays] = useState<Step[]>([]);
  const { apiError } = useForm();
  const offered: Step[] = apiError?.problem.code === 'route_required' ? Object(apiError.problem.options) : [];
  const added = offered.filter((way) => !ways.some(({ activityId }) => activityId === way.activityId));
  if (added.length > 0) setWays([...ways, ...added]);
  if (ways.length === 0) return undefined;
  const options = ways.map(({ activityId, activityName }) => ({ value: activityId, label: activityName }));
  return <Choices type="checkbox" name="nextActivityId" label="What comes next" required options={options} />;
}

/** For the next steps that name nobody. */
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

export function readDirections(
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
