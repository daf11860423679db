import type { Values } from '../base/values.js';
import type { Expectation } from '../config/tests.js';
import { incidentsOf, statusOf, variablesOf } from '../engine/state.js';
import { type Difference, differences } from './difference.js';
import type { Run } from './stage.js';

/** Why a run failed, or is an incident. */
export function errorOf({ state }: Run): { code: string; message?: string } | undefined {
  const { failure, errorCode } = state.outcome ?? {};
  return failure ?? (errorCode === undefined ? incidentsOf(state)[0] : { code: errorCode });
}

/** Holds the tested run against what is expected of it. Open tasks are those of the runs that it called too. */
export function unmet({ openTasks, ...expected }: Expectation, top: Run, runs: Run[]): Difference[] {
  const { state, path } = top;
  const actual: Record<keyof typeof expected, unknown> = {
    status: statusOf(state),
    approvalStatus: state.outcome?.decision,
    path: [...path],
    variables: variablesOf(state),
    output: state.outcome?.output,
    error: errorOf(top),
  };
  const tasks = runs.flatMap((run) => run.tasks).map((task) => ({ ...task }));
  return [...differences(expected, actual, []), ...(openTasks ? unmetTasks(openTasks, tasks) : [])];
}

/** Tasks come in no order, so each that is expected takes an open one. */
function unmetTasks(listed: NonNullable<Expectation['openTasks']>, open: Values[]): Difference[] {
  const expected = listed.map((task) => (typeof task === 'string' ? { activityId: task } : task));
  const idsOf = (tasks: Values[]): unknown[] => tasks.map((task) => task.activityId).sort();
  const others = differences(idsOf(expected), idsOf(open), ['openTasks']);
  if (others.length > 0) return others;
  const left = new Set(open);
  // One that says less must not take the only task that fits one that says more.
  const byDetail = [...expected.entries()].sort(
    ([, a], [, b]) => Object.keys(b).length - Object.keys(a).length,
  );
  return byDetail.flatMap(([index, task]) => {
    const faults = (other: Values | undefined): Difference[] =>
      differences(task, other, ['openTasks', index]);
    const candidates = [...left].filter(({ activityId }) => activityId === task.activityId);
    const fitting = candidates.find((other) => faults(other).length === 0);
    if (fitting) left.delete(fitting);
    return fitting ? [] : faults(candidates[0]);
  });
}
