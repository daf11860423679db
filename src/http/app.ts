import { readFile } from 'node:fs/promises';
import { Router } from '@koa/router';
import Koa from 'koa';
import type { Logger } from 'pino';
import { mountRoutes } from '../../generated/routes.js';
import { packagePath } from '../base/package.js';
import type { Catalog } from '../catalog/catalog.js';
import type { Settings } from '../config/settings.js';
import type { Database } from '../db/database.js';
import type { McpEndpoint } from '../mcp/endpoint.js';
import { readJson } from './body.js';
import { guard } from './guard.js';
import { developmentOnly, origins } from './origins.js';
import { problems } from './problems.js';
import { serveOperation } from './rest.js';
import type { State } from './state.js';

export interface Parts {
  settings: Settings;
  database: Database;
  catalog: Catalog;
  mcp: McpEndpoint;
  logger: Logger;
  baseUrl: () => string;
}

export function createApp({ settings, database, catalog, mcp, logger, baseUrl }: Parts): Koa<State> {
  const { limits, trustProxy, apiKey } = settings;
  const generated = (name: string): Promise<string> => readFile(packagePath('generated', name), 'utf8');
  const router = new Router<State>();
  mountRoutes(router, guard(database, settings), (binding) => serveOperation(catalog, limits, binding), {
    postMcp: async (ctx) => mcp.post(ctx, ctx.state.principal, (await readJson(ctx, limits)) ?? null),
    getMcp: (ctx) => mcp.listen(ctx, ctx.state.principal),
    deleteMcp: (ctx) => mcp.end(ctx, ctx.state.principal),
    openMcpSse: (ctx) => mcp.openSse(ctx, ctx.state.principal),
    postMcpMessage: async (ctx) => mcp.postSse(ctx, ctx.state.principal, await readJson(ctx, limits)),
    getHealth: (ctx) => {
      ctx.body = { status: 'ok' };
    },
    getReady: async (ctx) => {
      await database.query('select 1');
      ctx.body = { status: 'ready' };
    },
    getSpec: async (ctx) => {
      ctx.body = { ...JSON.parse(await generated('openapi.json')), servers: [{ url: baseUrl() }] };
    },
    getDocs: async (ctx) => {
      ctx.body = await generated('docs/api.html');
    },
  });

  const app = new Koa<State>({ proxy: trustProxy > 0, maxIpsCount: trustProxy });
  app.on('error', (error: Error) => logger.debug({ cause: error.message }, 'a connection failed'));
  app.use(problems(logger));
  if (!apiKey) app.use(developmentOnly());
  app.use(origins(settings)).use(router.routes()).use(router.allowedMethods());
  return app;
}
