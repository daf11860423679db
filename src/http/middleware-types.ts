import type { IncomingMessage, ServerResponse } from 'node:http';

/** As much of a Koa context as Signoff uses, so that its types need neither Koa's nor one version of them. */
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
