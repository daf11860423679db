import type { ParameterizedContext } from 'koa';
import type { Principal } from '../access/principal.js';

export interface RequestState {
  traceId: string;
  /** Set by the guard, on every route that needs a key. */
  principal: Principal;
  /** Set if the body was still on its way when the credential was checked. It checks that again. */
  afterBody?: () => Promise<void>;
}

export type HttpContext = ParameterizedContext<RequestState>;

export function isMcpPath(path: string): boolean {
  return /^(\/api\/workflows\/[^/]+)?\/mcp(\/|$)/i.test(path);
}
