import { CLIENT_CAPABILITIES_META_KEY, type ServerContext } from '@modelcontextprotocol/server';
import type { Principal } from '../access/principal.js';
import { digest } from '../base/digest.js';
import type { Values } from '../base/values.js';
import { type FormStyle, formStyleOf } from './forms.js';
import type { Outlet } from './reply.js';
import type { Session } from './sessions.js';

/** Who sent an HTTP request, and how to reach them. */
export interface Caller {
  principal: Principal;
  outlet: Outlet;
  session?: Session;
  /** It speaks 2026-07-28, where a question ends the request and the answer begins another. */
  inRounds?: boolean;
}

/** One tool call's connection to its client. */
export interface Line extends Caller {
  /** Set if the client can show forms. */
  forms?: FormStyle;
  /** Set if the client asked for progress. */
  progress?: (progress: number, message: string) => void;
  /** What the client's own cancellation rings. */
  cancelTopic?: string;
  /** What a later round brings. */
  requestState?: string;
  responses?: Values;
  /** The SDK's own view of the request. Its signal is aborted when a lost connection ends the call. */
  context: ServerContext;
}

export function cancelTopic(sessionId: string, requestId: unknown): string {
  return `cancel:${digest([sessionId, String(requestId)])}`;
}

export function lineOf(caller: Caller, context: ServerContext): Line {
  const { mcpReq } = context;
  const { session, outlet, inRounds } = caller;
  const progressToken = mcpReq._meta?.progressToken;
  const line: Line = { ...caller, context };
  if (progressToken !== undefined && outlet.canStream) {
    line.progress = (progress, message) =>
      mcpReq
        .notify({ method: 'notifications/progress', params: { progressToken, progress, message } })
        .catch(() => {});
  }
  if (inRounds) {
    line.forms = formStyleOf(Object(mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY], '2026-07-28');
    line.requestState = mcpReq.requestState<string>();
    line.responses = mcpReq.inputResponses;
  } else if (session) {
    const { capabilities, protocolVersion } = session.initialize ?? {};
    line.forms = outlet.canStream ? formStyleOf(capabilities, String(protocolVersion)) : undefined;
    line.cancelTopic = cancelTopic(session.id, mcpReq.id);
  }
  return line;
}
