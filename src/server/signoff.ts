import { randomUUID } from 'node:crypto';
import type { Logger } from 'pino';
import { Authenticator } from '../access/authenticator.js';
import { UserDirectory } from '../access/user-directory.js';
import { withBackupRoute } from '../backup/http-route.js';
import type { Clock } from '../base/clock.js';
import { systemClock } from '../base/clock.js';
import { StartError } from '../base/errors.js';
import { Metrics } from '../base/metrics.js';
import { waitAtMost } from '../base/waiting.js';
import { Catalog } from '../catalog/catalog.js';
import { codeHandlers } from '../catalog/code-operations.js';
import { ToolRegistry } from '../catalog/tool-registry.js';
import type { Config } from '../config/load.js';
import type { Spec } from '../config/spec.js';
import { Connections } from '../connections/connections.js';
import type { Database } from '../db/database.js';
import { JobQueue } from '../db/jobs/job-queue.js';
import { openDatabase } from '../db/open.js';
import { type App, createApp } from '../http/app.js';
import { createHttpServer, DRAIN_MS, listen } from '../http/listener.js';
import { Mount } from '../http/mount.js';
import { isLoopback } from '../http/origins.js';
import { KnowledgeBase } from '../knowledge/knowledge-base.js';
import { startMcp } from '../mcp/start.js';
import { createHandlers } from '../operations/handlers.js';
import { Graphs } from '../processes/graphs.js';
import { Callees } from '../projects/callees.js';
import { Drafts } from '../projects/drafts.js';
import { ProjectVersions } from '../projects/projects.js';
import { Publisher } from '../projects/releases.js';
import { Retirements } from '../projects/retirements.js';
import { StartChecks } from '../projects/start-checks.js';
import { Hooks } from '../runs/jobs/hooks.js';
import { recheckStaffing } from '../runs/jobs/repair-runs.js';
import { Runs } from '../runs/runs.js';
import { upgradeRuns } from '../runs/upgrade.js';
import { Views } from '../runs/views/run-views.js';
import { WorkflowViews } from '../runs/views/workflow-views.js';
import { applyConfig } from './apply-config.js';
import { addGauges } from './gauges.js';
import { regularly, sweep } from './sweep.js';
import { startWorkers } from './workers.js';

export interface ServerOptions {
  spec: Spec;
  config: Config;
  /** The folder of the embedded database. */
  data: string;
  /** That database, if it has been started already. */
  embedded?: Database;
  apply: boolean;
  logger: Logger;
  /** Tests pass one that they can move. By default, the system's. */
  clock?: Clock;
}

export interface Signoff {
  /** Where it listens. */
  url: string;
  /** An administrator's key that lasts as long as this server, for the commands of this machine. */
  localKey: string;
  database: Database;
  queue: JobQueue;
  /** Takes the tools, hooks, people, processes, projects and documents of a changed config. Settings need a restart. */
  reload(config: Config): Promise<void>;
  /** Does now what is otherwise done every few minutes. */
  sweep(): Promise<void>;
  close(): Promise<void>;
}

type Undo = () => unknown;

/** How requests reach the app: by a listener of its own, or through a host's. */
interface Entrance {
  /** Gives the URL at which this machine reaches it. */
  open(): Promise<string>;
  drain(): Promise<void>;
}

export async function startSignoff(launch: ServerOptions): Promise<Signoff> {
  const { settings } = launch.config;
  if (!settings.apiKey && !isLoopback(settings.host)) {
    throw new StartError(
      `Development mode listens only on loopback. Set MCP_API_KEY to listen on ${settings.host}.`,
    );
  }
  return start(launch, false, (app) => {
    const { server, drain } = createHttpServer(app.handle);
    return { open: () => listen(server, settings), drain };
  });
}

/** Starts all but the listener. There is no development mode, since the host chooses whom it listens to. */
export async function mountSignoff(launch: ServerOptions): Promise<Signoff & { mount: Mount }> {
  const { apiKey, publicUrl } = launch.config.settings;
  if (!apiKey)
    throw new StartError('Inside another app, Signoff needs an administrator key. Set MCP_API_KEY.');
  if (!publicUrl)
    throw new StartError('Inside another app, Signoff needs publicUrl for the links that it gives out.');
  const { entrance, ...signoff } = await start(launch, true, (app) => {
    const mount = new Mount(app);
    return { mount, open: async () => publicUrl, drain: () => mount.drain() };
  });
  return { ...signoff, mount: entrance.mount };
}

/** If a part fails to start, those before it are stopped again. */
async function start<Way extends Entrance>(
  launch: ServerOptions,
  isMounted: boolean,
  entranceTo: (app: App) => Way,
): Promise<Signoff & { entrance: Way }> {
  const undos: Undo[] = [];
  const undoAll = async (): Promise<void> => {
    for (const undo of undos.reverse()) await undo();
  };
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    closing ??= undoAll();
    return closing;
  };
  try {
    return { ...(await compose(launch, isMounted, entranceTo, undos)), close };
  } catch (error) {
    await close();
    throw error;
  }
}

/** The composition root: the one place that knows every part. */
async function compose<Way extends Entrance>(
  { spec, config, data, embedded, apply, logger, clock = systemClock }: ServerOptions,
  isMounted: boolean,
  entranceTo: (app: App) => Way,
  undos: Undo[],
): Promise<Omit<Signoff, 'close'> & { entrance: Way }> {
  const { settings } = config;
  const { limits, timeZone } = settings;
  const database = await openDatabase(settings.databaseUrl, data, logger, embedded);
  undos.push(() => database.close());
  const queue = await JobQueue.open(database, logger, clock);
  undos.push(() => queue.close());
  if (apply) await applyConfig(database, config, logger);

  let url = '';
  const baseUrl = (): string => settings.publicUrl ?? url;
  const directory = new UserDirectory(database);
  const localKey = database.local?.key ?? randomUUID();
  const authenticator = new Authenticator(database, directory, { adminKey: settings.apiKey, localKey });
  const graphs = new Graphs();
  const views = new Views(baseUrl);
  const hooks = new Hooks(config.hooks, queue, views, timeZone);
  const versions = new ProjectVersions();
  const callees = new Callees(config.operations, graphs, versions);
  const runs = new Runs(directory, graphs, callees, queue, hooks, views, limits, timeZone, clock);
  await upgradeRuns(database, runs);
  await recheckStaffing(database, runs);
  const knowledge = new KnowledgeBase(database, queue, settings.knowledge, logger, clock);
  undos.push(() => knowledge.close());
  const workflows = new WorkflowViews(versions, views, clock);
  const drafts = new Drafts(
    { ...spec, operations: config.operations },
    versions,
    graphs,
    callees,
    limits.nesting,
  );
  const publisher = new Publisher(versions, graphs);
  const retirements = new Retirements(graphs, versions, callees);
  const metrics = new Metrics();
  addGauges(metrics, database);
  const shared = {
    spec,
    settings,
    database,
    directory,
    authenticator,
    queue,
    runs,
    versions,
    starts: new StartChecks(graphs, versions, callees),
    workflows,
    logger,
    metrics,
    clock,
    baseUrl,
  };
  const handlers = createHandlers({
    ...shared,
    graphs,
    callees,
    drafts,
    publisher,
    retirements,
    limits,
    knowledge,
  });
  const connections = new Connections(limits, clock);
  connections.replace(config.operations.connections);
  const everyHandler = { ...handlers, ...codeHandlers(spec, database, limits.nesting, logger) };
  const catalog = new Catalog(
    spec.operations,
    everyHandler,
    connections,
    database,
    directory,
    limits.nesting,
  );
  const toolRegistry = new ToolRegistry(config.tools, catalog, directory, timeZone, clock);
  const mcp = await startMcp({
    ...shared,
    graphs,
    callees,
    catalog,
    toolRegistry,
    runTools: config.runTools,
  });
  const app = createApp({ ...shared, catalog, mcp, isMounted });
  const entrance = entranceTo(app);

  // A call whose connection the drain has cut has nobody left to answer.
  undos.push(() => waitAtMost(DRAIN_MS, mcp.stop(entrance.drain())));
  url = await entrance.open();
  database.local?.serve(withBackupRoute(app.handle, database, authenticator, logger, clock));
  startWorkers({ ...shared, catalog, connections });
  await knowledge.start();
  const sweepNow = (): Promise<void> => sweep(shared, settings.retentionDays);
  undos.push(regularly(clock, sweepNow));

  const reload = async (next: Config): Promise<void> => {
    if (apply) await applyConfig(database, next, logger);
    await knowledge.wake();
    connections.replace(next.operations.connections);
    drafts.spec = { ...spec, operations: next.operations };
    callees.operations = next.operations;
    hooks.configured = next.hooks;
    toolRegistry.replace(next.tools);
    await recheckStaffing(database, runs);
  };
  return { url, localKey, database, queue, reload, sweep: sweepNow, entrance };
}
