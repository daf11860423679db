import type { ReactElement } from 'react';
import type { Refusal, Run } from '../api.js';
import { Notice } from '../ui/notices.js';

interface RefusalProps {
  refusal: Refusal;
  /** The name of the refused step. For a step of a child run it is not known, so the id is shown. */
  step?: string;
}

/** A run's refusal. Until the run has ended, only its open tasks report it. */
export function refusalOf({ refusal, openTasks }: Run): Refusal | undefined {
  return refusal ?? openTasks.find((task) => task.refusal)?.refusal;
}

export function RefusalNotice({
  refusal: { activityId, by, comment },
  step = activityId,
}: RefusalProps): ReactElement {
  return (
    <Notice tone="bad">
      <span>
        <strong>
          {by === undefined
            ? `“${step}” closed with no decision, which counts as refused.`
            : `${by} refused “${step}”.`}
        </strong>
        {comment && <q>{comment}</q>}
      </span>
    </Notice>
  );
}

/** A refusal in one line of a list. */
export function RefusalLine({ refusal: { by, comment } }: RefusalProps): ReactElement {
  return (
    <small className="reason">
      {by === undefined ? 'A decision was not made' : `Refused by ${by}`}
      {comment && `: ${comment}`}
    </small>
  );
}
