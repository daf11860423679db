import type { Logger } from 'pino';
import type { Metrics } from '../base/metrics.js';
import type { Catalog } from '../catalog/catalog.js';
import { Chat } from '../connections/chat.js';
import type { Connections } from '../connections/connections.js';
import type { Database } from '../db/database.js';
import type { Queue } from '../db/queue.js';
import type { Versions } from '../projects/projects.js';
import { CallWorker } from '../runs/call-worker.js';
import { Caller } from '../runs/caller.js';
import { HookWorker } from '../runs/hook-worker.js';
import type { CallJob, HookJob, SignalJob } from '../runs/jobs.js';
import type { Runs } from '../runs/runs.js';
import { Worker } from '../runs/worker.js';

interface Parts {
  database: Database;
  queue: Queue;
  runs: Runs;
  versions: Versions;
  catalog: Catalog;
  connections: Connections;
  metrics: Metrics;
  logger: Logger;
}

/** Begins to do the jobs of runs. */
export function startWorkers({
  database,
  queue,
  runs,
  versions,
  catalog,
  connections,
  metrics,
  logger,
}: Parts): void {
  const { slots } = connections;
  const caller = new Caller(catalog, connections, new Chat(connections, catalog), logger);
  const signals = new Worker(database, runs, versions);
  const calls = new CallWorker(database, queue, runs, caller, slots);
  const hooks = new HookWorker(database, runs.hooks, caller, slots, metrics, logger);
  const congested = (): string[] => slots.congested();
  queue.work<SignalJob>('signals', (job, { id }) => signals.perform(job, id));
  queue.work<CallJob>('effects', (job, running) => calls.perform(job, running), congested);
  queue.work<HookJob>('hooks', (job, running) => hooks.perform(job, running), congested);
  slots.on('room', () => {
    queue.wake('effects');
    queue.wake('hooks');
  });
}
