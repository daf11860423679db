import type { IncomingMessage, ServerResponse } from 'node:http';

/** The part of a Koa context that Signoff uses. With it, the published types do not depend on a version of Koa. */
export interface HostContext {
  req: IncomingMessage;
  res: ServerResponse;
  request: object;
  originalUrl: string;
  path: string;
  search: string;
  respond?: boolean | undefined;
  redirect(url: string): void;
}

export type HostMiddleware = (ctx: HostContext, next: () => Promise<unknown>) => Promise<unknown>;
