import { randomUUID } from 'node:crypto';
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  parseJSONRPCMessage,
  type Server,
  type Transport,
} from '@modelcontextprotocol/server';
import { SignoffError } from '../../base/errors.js';
import { isValues } from '../../base/values.js';
import type { Outlet } from './post-response.js';

const LARGEST_BATCH = 100;

export type InitializeParams = JSONRPCRequest['params'];

/** Some clients send null where they mean to send nothing, which the protocol's own schemas refuse. */
export function dropNulls(body: unknown): void {
  for (const message of [body].flat().filter(isValues)) {
    if (message.params === null) delete message.params;
    const { params } = message;
    if (!isValues(params)) continue;
    for (const key of Object.keys(params)) {
      if (params[key] === null) delete params[key];
    }
  }
}

export function messagesOf(body: unknown): JSONRPCMessage[] {
  const messages = Array.isArray(body) ? body : [body];
  if (messages.length === 0 || messages.length > LARGEST_BATCH) {
    throw new SignoffError('invalid_arguments', `A batch holds 1 to ${LARGEST_BATCH} messages.`);
  }
  try {
    return messages.map((message) => parseJSONRPCMessage(message));
  } catch {
    throw new SignoffError(
      'invalid_arguments',
      'The body is not a JSON-RPC 2.0 message. It needs jsonrpc, method and, for a request, id.',
    );
  }
}

export function initializeOf(messages: JSONRPCMessage[]): JSONRPCRequest | undefined {
  return messages
    .filter((message) => 'method' in message && message.method === 'initialize')
    .find(isJSONRPCRequest);
}

/**
 * Answers one HTTP request's messages, for the revisions that have sessions. The SDK's own transports keep a
 * session in one process's memory. Here a session is a row, and its `initialize` is replayed into a fresh
 * server, so any replica can answer. A request of a batch may take long, so `recheck` is asked before the next.
 */
export async function exchange(
  server: Server,
  messages: JSONRPCMessage[],
  outlet: Outlet,
  recheck: () => Promise<void>,
  initialize?: InitializeParams,
): Promise<JSONRPCMessage[]> {
  let deliver: (answer: JSONRPCMessage) => void = () => {};
  const transport: Transport = {
    start: async () => {},
    close: async () => transport.onclose?.(),
    send: async (message) => {
      if ('method' in message) outlet.send(message);
      else deliver(message);
    },
  };
  const ask = (request: JSONRPCRequest): Promise<JSONRPCMessage> =>
    new Promise((resolve) => {
      deliver = resolve;
      transport.onmessage?.(request);
    });

  await server.connect(transport);
  try {
    if (initialize) await ask({ jsonrpc: '2.0', id: randomUUID(), method: 'initialize', params: initialize });
    const answers: JSONRPCMessage[] = [];
    // In order, so that a batch can start a run and then read it.
    for (const request of messages.filter(isJSONRPCRequest)) {
      const refusal =
        answers.length > 0 && (await recheck().catch((error: unknown) => refusalOf(request, error)));
      answers.push(refusal || (await ask(request)));
    }
    return answers;
  } finally {
    await server.close();
  }
}

/** The requests before this one have been carried out, so the batch as a whole must not fail. */
function refusalOf({ id }: JSONRPCRequest, error: unknown): JSONRPCMessage {
  if (!(error instanceof SignoffError)) throw error;
  return { jsonrpc: '2.0', id, error: { code: -32000, message: error.message, data: { code: error.code } } };
}
