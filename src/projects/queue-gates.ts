import type { Principal } from '../access/principal.js';
import { audit } from '../audit/audit.js';
import { SignoffError } from '../base/errors.js';
import { filterValues } from '../base/values.js';
import { lockFor, onlyRow, type Sql } from '../db/database.js';
import { lookup } from '../db/statements.js';
import type { Command } from '../engine/model/commands.js';
import { isWorking, type State } from '../engine/model/state.js';
import { noProject } from './projects.js';

export interface QueueGates {
  paused: boolean;
  maxRunning: number | null;
  maxQueued: number | null;
}

export interface Load {
  running: number;
  queued: number;
}

/** A project that has been removed keeps its gates, since its runs go on. */
export async function gatesOf(sql: Sql, projectId: string): Promise<QueueGates> {
  const text =
    'select paused, max_running as "maxRunning", max_queued as "maxQueued" from signoff.projects where id = $1';
  const [gates] = await sql.query<QueueGates>(lookup(text), [projectId]);
  if (gates) return gates;
  throw noProject(projectId);
}

/** Counts a project's working and queued runs. With `before`, only those queued ahead of that run count. */
export async function loadOf(sql: Sql, projectId: string, before?: number): Promise<Load> {
  return onlyRow(
    await sql.query<Load>(
      `select (select count(*) from signoff.runs where project_id = $1 and working) as running,
         (select count(*) from signoff.runs where project_id = $1
          and queued_at < coalesce((select queued_at from signoff.runs where id = $2), 'infinity')) as queued`,
      [projectId, before],
    ),
  );
}

export async function setGates(
  tx: Sql,
  projectId: string,
  change: Partial<QueueGates>,
  principal: Principal,
): Promise<QueueGates> {
  await lockFor(tx, `queue.${projectId}`);
  const gates = {
    ...(await gatesOf(tx, projectId)),
    ...filterValues(change, (value) => value !== undefined),
  };
  await tx.query('update signoff.projects set paused = $2, max_running = $3, max_queued = $4 where id = $1', [
    projectId,
    gates.paused,
    gates.maxRunning,
    gates.maxQueued,
  ]);
  await audit(tx, principal, [{ type: 'release.queue_set', details: { projectId, ...gates } }]);
  return gates;
}

interface GatedRun {
  id: number;
  projectId: string | null;
  entrypointId: string | null;
  state: State;
}

/**
 * Whether the steps that a command leads to must wait in the project's queue. A start is refused instead, if the project
 * is paused or its queue is full. The project's lock is held until the commit, so two replicas never take the same slot.
 */
export async function mustQueue(tx: Sql, run: GatedRun, { type }: Command): Promise<boolean> {
  const { id: runId, projectId, entrypointId, state } = run;
  // A run that is working has its slot already.
  if (!projectId || !entrypointId || type === 'cancel' || isWorking(state)) return false;
  const isNew = type === 'start';
  const { paused, maxRunning, maxQueued } = await gatesOf(tx, projectId);
  if (paused && isNew)
    throw new SignoffError('queue_paused', 'The project is paused, and no run was started. Try again later.');
  if (paused || maxRunning === null) return paused;
  await lockFor(tx, `queue.${projectId}`);
  const { running, queued } = await loadOf(tx, projectId, runId);
  // Runs that have waited longer get the free slots first.
  const waits = running + queued >= maxRunning;
  if (waits && isNew && running + queued >= maxRunning + (maxQueued ?? Infinity))
    throw new SignoffError(
      'queue_full',
      "The project's queue is full, and no run was started. Try again shortly.",
    );
  return waits;
}

export async function longestQueued(sql: Sql, projectId: string): Promise<number | undefined> {
  const text =
    'select id from signoff.runs where project_id = $1 and queued_at is not null order by queued_at limit 1';
  return (await sql.query<{ id: number }>(text, [projectId]))[0]?.id;
}

export async function projectsWithQueues(sql: Sql): Promise<string[]> {
  const text = 'select distinct project_id as id from signoff.runs where queued_at is not null';
  return (await sql.query<{ id: string }>(text)).map(({ id }) => id);
}
