import type { Sql } from '../../db/database.js';
import type { Job } from '../../db/jobs/job-queue.js';
import type { Command } from '../../engine/model/commands.js';
import { isQueued, isWorking, type State } from '../../engine/model/state.js';
import { gatesOf, mustWait } from '../../projects/queue-gates.js';
import type { StoredRun } from '../store/run-rows.js';
import { admitJob, type RunJob } from './payloads.js';

/** A slot that came free while a run was being queued may have been offered before that run could be seen. */
const SECOND_OFFER_MS = 2000;

/** Whether the steps that a command leads to must wait in the project's queue. A run that is working has its slot. */
export async function isHeld(
  tx: Sql,
  { id, projectId, entrypointId, state }: StoredRun,
  { type }: Command,
): Promise<boolean> {
  if (!projectId || !entrypointId || type === 'cancel' || isWorking(state)) return false;
  return mustWait(tx, projectId, id, type === 'start');
}

/** The jobs that keep a project's queue moving, after one of its runs has changed. */
export async function slotOffers(
  tx: Sql,
  { projectId, entrypointId, state }: StoredRun,
  before: State,
  now: number,
): Promise<Job<RunJob>[]> {
  if (!projectId || !entrypointId) return [];
  if (isQueued(state) && !isQueued(before)) return [admitJob(projectId, now + SECOND_OFFER_MS)];
  const freed = (isWorking(before) || (isQueued(before) && !isQueued(state))) && !isWorking(state);
  return freed && (await gatesOf(tx, projectId)).maxRunning !== null ? [admitJob(projectId)] : [];
}
