import { messageOf } from '../../base/errors.js';
import type { Values } from '../../base/values.js';

import { isValues } from '../../base/values.js';
import { cut } from '../../base/wording.js';
import { coerceValues } from '../../schema/coerce.js';
import { cachedFieldsSchema, type Fields } from '../../schema/fields.js';
import { parseExactly } from '../../schema/long-integers.js';
import { assertStorable, assertValid } from '../../schema/validate.js';
import { inputOf } from './state.js';

// An agent step's conversation with its language model.

/** The most characters of a tool's result that the model is given. */
const LONGEST_RESULT = 32_000;

export interface ValidToolCall {
  id: string;
  operation: string;
  input: Values;
  isApproved?: boolean;
}

/**
 * A tool call that the model asked for. One with a `fault` is invalid: it is not made, and the model gets the
 * error.
 */
export type ToolCall = ValidToolCall | { id: string; fault: string };

/** An agent's progress. It is saved with the run before each call, so a restart continues from here. */
export interface Conversation {
  /** In the form of OpenAI's chat API. */
  messages: Values[];
  rounds: number;
  /** The tool calls of the model's last reply that have no result yet. They are made in order. */
  calls: ToolCall[];
}

export interface ModelRequest {
  model: string;
  messages: Values[];
  tools: string[];
  confirm?: string[];
}

export interface ModelReply {
  message: Values;
  text: string;
  calls: ToolCall[];
}

/** A pattern is an operation's name, or a prefix followed by `*`, such as `erp.*`. */
export function isListed(patterns: string[], operation: string): boolean {
  return patterns.some((pattern) =>
    pattern.endsWith('*') ? operation.startsWith(pattern.slice(0, -1)) : pattern === operation,
  );
}

export function beginConversation(prompt: string, instructions?: string, returns?: Fields): Conversation {
  const form =
    returns &&
    `When you are done, reply with only a JSON object that fits this schema: ${JSON.stringify(cachedFieldsSchema(returns), withoutExtensions)}`;
  const system = [instructions, form].filter(Boolean).join('\n\n');
  const user = { role: 'user', content: prompt };
  return { messages: system ? [{ role: 'system', content: system }, user] : [user], rounds: 0, calls: [] };
}

function withoutExtensions(key: string, value: unknown): unknown {
  return key === 'x-expected' ? undefined : value;
}

/** Adds the model's reply to the conversation. Returns the agent's result if the reply is a valid final answer. */
export function takeReply(
  conversation: Conversation,
  reply: ModelReply,
  returns: Fields | undefined,
  nesting: number,
): Values | undefined {
  conversation.rounds++;
  conversation.messages.push(reply.message);
  conversation.calls = [...reply.calls];
  if (reply.calls.length > 0) return undefined;
  const text = reply.text.replace(/^.*<\/think>/s, '').trim();
  try {
    if (!text) throw new Error('It is empty.');
    return returns ? readResult(text, returns, nesting) : { text };
  } catch (error) {
    const cause = error instanceof SyntaxError ? 'It is not one JSON object.' : messageOf(error);
    conversation.messages.push({
      role: 'user',
      content: `That answer cannot be used. ${cause} Give it again.`,
    });
    return undefined;
  }
}

function readResult(text: string, returns: Fields, nesting: number): Values {
  const given = objectIn(text);
  assertStorable(given, nesting);
  const values = coerceValues(cachedFieldsSchema(returns), isValues(given) ? given : {});
  assertValid(cachedFieldsSchema(returns), values);
  return inputOf(returns, values);
}

/** Adds the result of the first tool call that has none yet. */
export function addToolResult(conversation: Conversation, content: string): void {
  const id = conversation.calls.shift()?.id;
  const note =
    content.length > LONGEST_RESULT ? ` (Cut from ${content.length} characters. Ask for less.)` : '';
  conversation.messages.push({
    role: 'tool',
    tool_call_id: id,
    content: cut(content, LONGEST_RESULT) + note,
  });
}

/** Finds the one JSON object in a reply. Models often wrap it in a code fence, or in prose that has braces too. */
export function objectIn(text: string): unknown {
  const fences = [...text.matchAll(/^ *```\w*\s*\n(.*?)^ *```/gms)];
  const fenced = fences.flatMap(([, code = '']) => objectsIn(code));
  const [only, second] = fenced.length > 0 ? fenced : objectsIn(text);
  if (!only || second) throw new SyntaxError('There is not one JSON object.');
  return only;
}

function objectsIn(text: string): unknown[] {
  const objects: unknown[] = [];
  const opening = /\{\s*["}]/g;
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    const source = upToClosingBrace(text.slice(found.index));
    opening.lastIndex = found.index + source.length;
    try {
      objects.push(parseExactly(source));
    } catch {
      // These braces were prose. An object may still follow.
    }
  }
  return objects;
}

function upToClosingBrace(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/gs)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return text.slice(0, index + 1);
  }
  return text;
}
