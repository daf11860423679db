import type { ReactElement } from 'react';
import type { Shown, Task, Values } from '../api.js';
import { Card } from '../ui/page.js';
import { Table } from '../ui/table.js';
import { Data, shown as displayed, Files } from '../ui/values.js';
import { inWords } from '../ui/words.js';
import { RefusalLine } from './refusal.js';

/** The variables of YAML steps are their results, which the author's title and details have summed up. */
export function isStep({ kind }: Task): boolean {
  return kind === 'ask' || kind === 'approve';
}

const hasAny = (values: Values): boolean => Object.keys(values).length > 0;

/** What an open task is about, with the run's variables as they are now. */
export function OpenRequest({
  task,
  variables,
}: {
  task: Task;
  variables: Values;
}): ReactElement | undefined {
  const data = hasAny(variables) && <Data values={variables} />;
  if (!task.details && task.files.length === 0 && !data) return undefined;
  return (
    <Card title="Request">
      {task.details && <p className="prose">{task.details}</p>}
      <Files files={task.files} />
      {data && isStep(task) ? (
        <details>
          <summary>All data</summary>
          {data}
        </details>
      ) : (
        data
      )}
    </Card>
  );
}

/** What a closed task showed. It takes no run, since today's variables may differ from what was decided on. */
export function ClosedRequest({ task }: { task: Task }): ReactElement {
  const { shown, refusal } = task;
  const { details } = shown ?? task;
  return (
    <>
      <Card title="What was shown">
        {refusal && <RefusalLine refusal={refusal} />}
        {details && <p className="prose">{details}</p>}
        {task.files.length > 0 && <Files files={task.files} />}
        {shown && hasAny(shown.values) && <Data values={shown.values} />}
        {shown && !hasAny(shown.values) && <small>The request had no values.</small>}
        {!shown && <small>The values that this task showed were not recorded. Its run has today’s.</small>}
      </Card>
      {shown && hasAny(shown.changed) && <Changes kind={task.kind} shown={shown} />}
    </>
  );
}

function Changes({ kind, shown: { values, changed } }: { kind: string; shown: Shown }): ReactElement {
  // The answers to a question are its step's result, and replace no value.
  if (kind === 'ask') {
    return (
      <Card title="What was answered">
        <Data values={changed} />
      </Card>
    );
  }
  return (
    <Card title="What was changed">
      <Table
        rows={Object.keys(changed)}
        keyOf={(name) => name}
        columns={[
          { title: 'Field', cell: inWords },
          {
            title: 'From',
            kind: 'value',
            cell: (name) => displayed(Object.hasOwn(values, name) ? values[name] : undefined),
          },
          { title: 'To', kind: 'value', cell: (name) => displayed(changed[name]) },
        ]}
      />
    </Card>
  );
}
