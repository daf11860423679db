import { CLIENT_CAPABILITIES_META_KEY, type ServerContext } from '@modelcontextprotocol/server';
import type { Principal } from '../../access/principal.js';
import type { Values } from '../../base/values.js';
import { digest } from '../../base/values.js';
import type { Outlet } from '../transport/post-response.js';
import type { Session } from '../transport/sessions.js';
import { type FormStyle, formStyleOf } from './elicitation-forms.js';

/** Who sent an HTTP request, and how to reach them. */
export interface Caller {
  principal: Principal;
  outlet: Outlet;
  session?: Session;
  /** It speaks 2026-07-28, where a question ends the request and the answer begins another. */
  inRounds?: boolean;
}

/** One tool call's connection to its client. */
export interface CallChannel extends Caller {
  /** Set if the client can show forms. */
  forms?: FormStyle;
  /** Set if the client asked for progress. */
  progress?: (progress: number, message: string) => void;
  /** The id by which a client in a session cancels the call. */
  requestId?: unknown;
  /** It is aborted when a lost connection ends the call, which it does only in rounds. */
  signal?: AbortSignal;
  round?: LaterRound;
}

/** What a request brings that goes on with an earlier one. */
export interface LaterRound {
  state: string;
  responses?: Values;
  context: ServerContext;
}

export function cancelTopic(sessionId: string, requestId: unknown): string {
  return `cancel:${digest([sessionId, String(requestId)])}`;
}

/** In the revisions before 2026-07-28, what the client can do is known from its session. */
export function sessionLine(caller: Caller, requestId: unknown, progressToken: unknown): CallChannel {
  const { session, outlet } = caller;
  const { capabilities, protocolVersion } = session?.initialize ?? {};
  const forms = outlet.canStream ? formStyleOf(capabilities, String(protocolVersion)) : undefined;
  const progress = progressOf(outlet, progressToken, (notice) => outlet.send({ jsonrpc: '2.0', ...notice }));
  return { ...caller, forms, progress, requestId };
}

export function roundLine(caller: Caller, context: ServerContext): CallChannel {
  const { mcpReq } = context;
  const state = mcpReq.requestState<string>();
  return {
    ...caller,
    forms: formStyleOf(Object(mcpReq.envelope)[CLIENT_CAPABILITIES_META_KEY], '2026-07-28'),
    progress: progressOf(caller.outlet, mcpReq._meta?.progressToken, (notice) =>
      mcpReq.notify(notice).catch(() => {}),
    ),
    signal: mcpReq.signal,
    round: state === undefined ? undefined : { state, responses: mcpReq.inputResponses, context },
  };
}

function progressOf(
  { canStream }: Outlet,
  progressToken: unknown,
  send: (notice: { method: string; params: Values }) => void,
): CallChannel['progress'] {
  if (progressToken === undefined || !canStream) return undefined;
  return (progress, message) =>
    send({ method: 'notifications/progress', params: { progressToken, progress, message } });
}
