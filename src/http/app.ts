import type { IncomingMessage, ServerResponse } from 'node:http';
import { Router } from '@koa/router';
import Koa from 'koa';
import type { Logger } from 'pino';
import { mountRoutes } from '../../generated/routes.js';
import type { Authenticator } from '../access/authenticator.js';
import type { UserDirectory } from '../access/user-directory.js';
import { SignoffError } from '../base/errors.js';
import type { Metrics } from '../base/metrics.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Settings } from '../config/settings.js';
import type { Spec } from '../config/spec.js';
import type { Database } from '../db/database.js';
import type { Mcp } from '../mcp/start.js';
import type { Runs } from '../runs/runs.js';
import { authentication } from './authentication.js';
import { consoleRoutes } from './console-routes.js';
import type { RequestState } from './context.js';
import { errorResponses } from './error-responses.js';
import { fileRoutes } from './file-routes.js';
import { mcpRoutes } from './mcp-routes.js';
import { monitoringRoutes } from './monitoring-routes.js';
import { operationRoute } from './operation-routes.js';
import { checkOrigin, loopbackOnly } from './origins.js';
import { prefixOf, stripPrefix } from './paths.js';
import { requestLog } from './request-log.js';

interface AppDependencies {
  settings: Settings;
  database: Database;
  directory: UserDirectory;
  catalog: Catalog;
  runs: Runs;
  spec: Spec;
  mcp: Mcp;
  authenticator: Authenticator;
  logger: Logger;
  metrics: Metrics;
  baseUrl: () => string;
  /** True inside another Koa app, where `Mount` strips the path prefix. */
  isMounted: boolean;
}

export interface App {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  hasRoute(path: string): boolean;
  /** Makes a mounted app answer every further request with 503. */
  stopAccepting(): void;
}

/** The Koa app: its middleware, and a handler for each route of the spec. */
export function createApp(dependencies: AppDependencies): App {
  const { settings, database, directory, authenticator, catalog, logger, metrics } = dependencies;
  const { limits, trustProxy } = settings;
  const router = new Router<RequestState>();
  mountRoutes(
    router,
    authentication(authenticator, directory, settings),
    (binding) => operationRoute(catalog, limits, binding),
    {
      ...mcpRoutes(dependencies.mcp, limits),
      ...fileRoutes(database, authenticator, dependencies.runs, dependencies.spec, limits),
      ...consoleRoutes(database, settings, dependencies.baseUrl),
      ...monitoringRoutes(database, metrics),
    },
  );

  const app = new Koa<RequestState>({ proxy: trustProxy > 0, maxIpsCount: trustProxy });
  app.on('error', (error: Error) => logger.debug({ cause: error.message }, 'a connection failed'));
  app.use(requestLog(logger, metrics)).use(errorResponses(logger));
  const prefix = prefixOf(settings.publicUrl);
  let isAccepting = true;
  if (dependencies.isMounted)
    app.use((_, next) => {
      if (!isAccepting) throw new SignoffError('unavailable', 'The server is shutting down. Try again.');
      return next();
    });
  else if (prefix) app.use(stripPrefix(prefix, router));
  if (authenticator.isDevelopment) app.use(loopbackOnly());
  app.use(checkOrigin(settings)).use(router.routes()).use(router.allowedMethods());
  return {
    handle: app.callback(),
    hasRoute: (path) => router.match(path, 'GET').path.length > 0,
    stopAccepting() {
      isAccepting = false;
    },
  };
}
