import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { Router, type RouterContext } from '@koa/router';
import Koa from 'koa';
import type { Logger } from 'pino';
import { mountRoutes } from '../../generated/routes.js';
import type { Authenticator } from '../access/authenticator.js';
import { can } from '../access/principal.js';
import type { UserDirectory } from '../access/user-directory.js';
import { SignoffError } from '../base/errors.js';
import type { Metrics } from '../base/metrics.js';
import { packagePath } from '../base/package.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Settings } from '../config/settings.js';
import type { Spec } from '../config/spec.js';
import type { Database } from '../db/database.js';
import { lookup } from '../db/statements.js';
import type { Endpoint } from '../mcp/endpoints.js';
import type { McpEndpoint } from '../mcp/transport/streamable-http.js';
import type { Runs } from '../runs/runs.js';
import { guards } from './authentication.js';
import { serveAsset, servePage } from './console-pages.js';
import type { HttpContext, RequestState } from './context.js';
import { problems } from './error-responses.js';
import { fileEndpoints } from './file-routes.js';
import { serveOperation } from './operation-routes.js';
import { developmentOnly, origins } from './origins.js';
import { prefixOf, withoutPrefix } from './paths.js';
import { readJson } from './request-body.js';
import { trace } from './request-log.js';
import { signInEndpoints } from './sign-in-cookie.js';

export interface Parts {
  settings: Settings;
  database: Database;
  directory: UserDirectory;
  catalog: Catalog;
  runs: Runs;
  spec: Spec;
  mcp: McpEndpoint;
  authenticator: Authenticator;
  logger: Logger;
  metrics: Metrics;
  baseUrl: () => string;
  /** A host app takes the path prefix off. */
  isMounted: boolean;
}

export interface App {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  hasRoute(path: string): boolean;
  /** From now on each request is told to try again. */
  refuse(): void;
}

export function createApp(parts: Parts): App {
  const { settings, database, catalog, runs, spec, mcp, authenticator, logger, metrics, baseUrl } = parts;
  const { limits, trustProxy, apiKey } = settings;
  const router = new Router<RequestState>();
  const post = async (ctx: HttpContext, venue: Endpoint): Promise<void> => {
    const body = (await readJson(ctx, limits)) ?? null;
    return mcp.post(ctx, venue, ctx.state.principal, body);
  };
  const project = ({ state, params, query }: RouterContext<RequestState>): Promise<Endpoint> =>
    mcp.project(state.principal, params.projectId ?? '', query.target);
  const listTools = async (ctx: HttpContext, venue: Endpoint): Promise<void> => {
    ctx.body = { data: await (await venue.menu()).menu.list(ctx.state.principal) };
  };
  mountRoutes(
    router,
    guards(authenticator, parts.directory, settings),
    (binding) => serveOperation(catalog, limits, binding),
    {
      ...fileEndpoints(database, authenticator, runs, spec, limits),
      ...signInEndpoints(database, settings),
      postMcp: (ctx) => post(ctx, mcp.general),
      getMcp: (ctx) => mcp.listen(ctx, mcp.general, ctx.state.principal),
      deleteMcp: (ctx) => mcp.end(ctx, mcp.general, ctx.state.principal),
      postProjectMcp: async (ctx) => post(ctx, await project(ctx)),
      getProjectMcp: async (ctx) => mcp.listen(ctx, await project(ctx), ctx.state.principal),
      deleteProjectMcp: async (ctx) => mcp.end(ctx, await project(ctx), ctx.state.principal),
      openMcpSse: (ctx) => mcp.openSse(ctx, ctx.state.principal),
      postMcpMessage: async (ctx) => {
        const body = await readJson(ctx, limits);
        return mcp.postSse(ctx, ctx.state.principal, body);
      },
      getHealth: (ctx) => {
        ctx.body = { status: 'ok' };
      },
      getReady: async (ctx) => {
        await Promise.all([
          database.query('select 1'),
          database.query(lookup('select 1')),
          database.assertRoom(),
        ]);
        ctx.body = { status: 'ready' };
      },
      getMetrics: async (ctx) => {
        if (!can(ctx.state.principal, 'runs.read_all'))
          throw new SignoffError(
            'forbidden',
            'This key may not read the metrics. It needs the permission "runs.read_all".',
          );
        const { type, text } = await metrics.scrape();
        ctx.set('Content-Type', type);
        ctx.body = text;
      },
      getSpec: async (ctx) => {
        const document = await readFile(packagePath('generated/openapi.json'), 'utf8');
        ctx.body = { ...JSON.parse(document), servers: [{ url: baseUrl() }] };
      },
      listTools: (ctx) => listTools(ctx, mcp.general),
      listProjectTools: async (ctx) => listTools(ctx, await project(ctx)),
      getConsole: (ctx) => servePage(ctx, 'index'),
      getDocs: (ctx) => servePage(ctx, 'docs'),
      getAsset: (ctx) => serveAsset(ctx, ctx.params.name ?? ''),
    },
  );

  const app = new Koa<RequestState>({ proxy: trustProxy > 0, maxIpsCount: trustProxy });
  app.on('error', (error: Error) => logger.debug({ cause: error.message }, 'a connection failed'));
  app.use(trace(logger, metrics)).use(problems(logger));
  const prefix = prefixOf(settings.publicUrl);
  let isRefusing = false;
  if (parts.isMounted)
    app.use((_, next) => {
      if (isRefusing) throw new SignoffError('unavailable', 'The server is shutting down. Try again.');
      return next();
    });
  else if (prefix) app.use(withoutPrefix(prefix, router));
  if (!apiKey) app.use(developmentOnly());
  app.use(origins(settings)).use(router.routes()).use(router.allowedMethods());
  return {
    handle: app.callback(),
    hasRoute: (path) => router.match(path, 'GET').path.length > 0,
    refuse() {
      isRefusing = true;
    },
  };
}
