import { SignoffError } from '../base/errors.js';
import type { Problem } from '../base/problems.js';
import { describeRefusal } from '../base/refusal-wording.js';
import { quote } from '../base/wording.js';
import { readInput } from '../catalog/catalog.js';
import type { Config } from '../config/load.js';
import type { Action, Test } from '../config/tests.js';
import { named, type Workflow, workflowsOf } from '../config/workflows.js';
import { readSchedule } from '../engine/flow/schedule.js';
import { appInstanceIdOf } from '../runs/entrypoints.js';
import { closedSchema } from '../schema/fields.js';
import type { FileRecord } from '../schema/files.js';
import { type Difference, type Keys, Stopped, under } from './difference.js';
import { errorOf, refusalOf, unmet } from './expectation.js';
import { act, unmetShown } from './script.js';
import { type Run, Stage } from './stage.js';
import { StandIns } from './stand-ins.js';

export interface Played {
  failures: Problem[];
  warnings: Problem[];
  /** The tested run, unless its start was turned away, and then those that it called. */
  runs: Run[];
  /** What was refused or went wrong in the runs, whether or not the test expects it. */
  notes: string[];
}

/** Runs one test. It ends at the first point where something is not as expected. */
export function play(test: Test, config: Config): Played {
  const standIns = new StandIns(test.calls, config, test.starter);
  const began = readSchedule(test.now, { now: 0, timeZone: config.settings.timeZone }).at;
  const stage = new Stage(config, standIns, filesOf(test), began);
  let found: Difference[];
  try {
    found = playThrough(test, config, stage, standIns);
  } catch (error) {
    if (!(error instanceof Stopped)) throw error;
    found = [error];
  }
  const errors = stage.runs.flatMap((run) => {
    const error = errorOf(run);
    return error ? [`${run.workflow.name}: ${error.message ?? error.code}`] : [];
  });
  const refusals = stage.runs.flatMap((run) => {
    const refusal = refusalOf(run);
    return refusal ? [`${run.workflow.name}: refused ${describeRefusal(refusal)}`] : [];
  });
  const locate = ({ at, message }: Difference): Problem => test.locate(at, message);
  const turnedAway = [...standIns.turnedAway].map(([name, cause]) => `${name} was not called: ${cause}`);
  return {
    failures: found.map(locate),
    warnings: stage.warnings.map(locate),
    runs: stage.runs,
    notes: [...refusals, ...errors, ...turnedAway],
  };
}

function playThrough(test: Test, config: Config, stage: Stage, standIns: StandIns): Difference[] {
  const [workflow] = named(workflowsOf(config), test);
  if (!workflow) throw new Error(`The test ${quote(test.name)} has not been checked.`);
  attempt('the start', test.fails, [], ['input'], () => start(test, workflow, config, stage));
  stage.settle();
  const [top] = stage.runs;
  if (!top) return standIns.unused();
  for (const [index, action] of test.script.entries()) {
    const at = ['script', index];
    const found = action.expect ? unmet(action.expect, top, stage) : [];
    if (found.length > 0) return under([...at, 'expect'], found);
    if (!action.expect) perform(stage, top, action, at);
    const misshown = unmetShown(stage, action, at);
    if (misshown.length > 0) return misshown;
  }
  return [...under(['expect'], unmet(test.expect ?? {}, top, stage)), ...standIns.unused()];
}

function start(test: Test, workflow: Workflow, { settings }: Config, stage: Stage): void {
  const { starter: startedBy, input, nextActivityId, nextPerformers } = test;
  const { entrypoint } = workflow;
  const variables = entrypoint
    ? readInput(closedSchema(entrypoint.parameters), input, settings.limits.nesting)
    : input;
  const appInstanceId =
    entrypoint && appInstanceIdOf(entrypoint, variables, stage.people.get(startedBy), stage);
  stage.start(
    workflow,
    { startedBy, appInstanceId, depth: 0 },
    { variables, nextActivityId, nextPerformers },
  );
}

function perform(stage: Stage, top: Run, action: Action, at: Keys): void {
  const until = action.wait === undefined ? stage.now : readSchedule(action.wait, stage).at;
  if (until < stage.now)
    throw new Stopped([...at, 'wait'], `That is past. It is ${new Date(stage.now).toISOString()} by now.`);
  if (action.wait === undefined)
    attempt('the action', action.fails, at, at, () => act(stage, top, action, at));
  stage.settle(until);
}

/** Does work that must succeed, or else be turned away with the code `fails`. */
function attempt(what: string, fails: string | undefined, at: Keys, blamed: Keys, work: () => void): void {
  const expected = `Expected ${what} to ${fails ? `fail with ${fails}` : 'succeed'}`;
  try {
    work();
  } catch (error) {
    if (!(error instanceof SignoffError)) throw error;
    if (error.code === fails) return;
    const message = `${expected}, but it failed with ${error.code}: ${error.message}`;
    throw new Stopped(fails ? [...at, 'fails'] : blamed, message);
  }
  if (fails) throw new Stopped([...at, 'fails'], `${expected}, but it succeeded.`);
}

/** Every file id that a test mentions has been uploaded. */
function filesOf({ files, input, script }: Test): Map<string, FileRecord> {
  const mentioned = JSON.stringify([input, script]).match(/(?<=")wf_\w+(?=")/g) ?? [];
  const records = [...mentioned.map((id) => ({ id })), ...files].map((file) => ({
    name: file.id,
    mimeType: 'application/octet-stream',
    size: 0,
    ...file,
  }));
  return new Map(records.map((record) => [record.id, record]));
}
