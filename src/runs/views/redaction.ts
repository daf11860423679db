import { can, type Principal } from '../../access/principal.js';
import { filterValues, own } from '../../base/values.js';
import type { Graph } from '../../engine/model/graph.js';
import { inputOf } from '../../engine/model/state.js';
import { topologyOf } from '../../engine/nodes/index.js';
import { returnedNames } from '../../engine/rules/values/call-results.js';
import { PUBLIC_MESSAGES } from '../../engine/rules/writes/incidents.js';
import type { RunRow, RunView, StoredRun } from '../store/run-rows.js';

// What of a run each caller is shown.

/** The incidents whose message is about the model or its people, and quotes no value. */
const WITHOUT_VALUES = [
  'too_few_people',
  'self_approval',
  'deadlock',
  'job_lost',
  'child_cancelled',
  'missing_variable',
  'route_required',
  'timeout',
  'timed_out',
];

export function seesAnswers(principal: Principal): boolean {
  return can(principal, 'runs.read_all') || can(principal, 'definitions.write');
}

/** Why a step is stuck may hold what a call returned. Of a project's steps, only an administrator's model is told. */
export function incidentsFor(
  principal: Principal,
  run: RunRow,
  incidents: RunView['incidents'],
): RunView['incidents'] {
  const isProjectsModel = !!run.projectId && principal.via === 'tool' && !can(principal, 'admin');
  return incidents?.map((incident) => {
    const isShown = !isProjectsModel && (seesAnswers(principal) || WITHOUT_VALUES.includes(incident.code));
    return isShown
      ? incident
      : {
          ...incident,
          message: own(PUBLIC_MESSAGES, incident.code) ?? 'An administrator can see the cause.',
        };
  });
}

/** A model sees the input and output of a project's steps, and not what they have read. */
export function variablesFor(
  principal: Principal,
  run: StoredRun,
  graph: Graph,
  variables: RunView['variables'] = {},
): RunView['variables'] {
  if (run.projectId && principal.via === 'tool' && !graph.semantics.sharesVariables)
    return { input: inputOf(graph.parameters, variables), output: run.state.outcome?.output };
  if (seesAnswers(principal) || principal.isMapped) return variables;
  const returned = returnedNames(topologyOf(graph), run.state);
  const withoutCause = (value: unknown): unknown => {
    const { code, errCode } = Object(Object(value).error);
    return graph.semantics.errorsFailStep && code && errCode === undefined ? { error: { code } } : value;
  };
  const shown = filterValues(variables, (_, name) => !returned.includes(name));
  return Object.fromEntries(
    Object.entries(shown).map(([name, value]) => [
      name,
      own(graph.parameters, name) ? value : withoutCause(value),
    ]),
  );
}
