import type { RouterContext } from '@koa/router';
import type { Endpoints as Routes } from '../../generated/routes.js';
import type { Limits } from '../base/limits.js';
import type { Endpoint } from '../mcp/endpoints.js';
import type { Mcp } from '../mcp/start.js';
import type { HttpContext, RequestState } from './context.js';
import { readJson } from './request-body.js';

type Names = Extract<keyof Routes<RequestState>, `${string}Mcp${string}` | `list${string}Tools`>;

/** Passes the MCP routes to their transports, and serves each endpoint's list of tools over REST. */
export function mcpRoutes(
  { endpoints, streamableHttp, legacySse }: Mcp,
  limits: Limits,
): Pick<Routes<RequestState>, Names> {
  const { general } = endpoints;
  const project = ({ state, params, query }: RouterContext<RequestState>): Promise<Endpoint> =>
    endpoints.project(state.principal, params.projectId ?? '', query.target);
  // Reading the body may recheck the principal, so `ctx.state.principal` is read afterwards.
  const post = async (ctx: HttpContext, endpoint: Endpoint): Promise<void> => {
    const body = (await readJson(ctx, limits)) ?? null;
    return streamableHttp.post(ctx, endpoint, ctx.state.principal, body);
  };
  const listTools = async (ctx: HttpContext, endpoint: Endpoint): Promise<void> => {
    const tools = await endpoint.tools();
    ctx.body = { data: await tools.list(ctx.state.principal) };
  };
  return {
    postMcp: (ctx) => post(ctx, general),
    getMcp: (ctx) => streamableHttp.openStream(ctx, general, ctx.state.principal),
    deleteMcp: (ctx) => streamableHttp.endSession(ctx, general, ctx.state.principal),
    listTools: (ctx) => listTools(ctx, general),

    postProjectMcp: async (ctx) => post(ctx, await project(ctx)),
    getProjectMcp: async (ctx) => streamableHttp.openStream(ctx, await project(ctx), ctx.state.principal),
    deleteProjectMcp: async (ctx) => streamableHttp.endSession(ctx, await project(ctx), ctx.state.principal),
    listProjectTools: async (ctx) => listTools(ctx, await project(ctx)),

    openMcpSse: (ctx) => legacySse.openStream(ctx, ctx.state.principal),
    async postMcpMessage(ctx) {
      const body = await readJson(ctx, limits);
      return legacySse.post(ctx, ctx.state.principal, body);
    },
  };
}
