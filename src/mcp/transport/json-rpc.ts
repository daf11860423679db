import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  type JSONRPCRequest,
  parseJSONRPCMessage,
} from '@modelcontextprotocol/server';
import { SignoffError } from '../../base/errors.js';
import { isValues } from '../../base/values.js';

const MAX_BATCH_SIZE = 100;

export type InitializeParams = JSONRPCRequest['params'];

/** Removes, in place, the nulls that some clients send for an absent value. The protocol's schemas refuse them. */
export function dropNulls(body: unknown): void {
  for (const message of [body].flat().filter(isValues)) {
    if (message.params === null) delete message.params;
    const { params } = message;
    if (!isValues(params)) continue;
    for (const key of Object.keys(params)) {
      if (params[key] === null) delete params[key];
    }
    if (isValues(params._meta) && params._meta.progressToken === null) delete params._meta.progressToken;
  }
}

/** Validates a request body, which is one message or a batch. */
export function parseMessages(body: unknown): JSONRPCMessage[] {
  const messages = Array.isArray(body) ? body : [body];
  if (messages.length === 0 || messages.length > MAX_BATCH_SIZE) {
    throw new SignoffError('invalid_arguments', `A batch holds 1 to ${MAX_BATCH_SIZE} messages.`);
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

export function findInitialize(messages: JSONRPCMessage[]): JSONRPCRequest | undefined {
  return messages
    .filter((message) => 'method' in message && message.method === 'initialize')
    .find(isJSONRPCRequest);
}
