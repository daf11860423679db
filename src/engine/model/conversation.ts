import type { Values } from '../../base/values.js';
import { parseExactly } from '../../schema/long-integers.js';

export interface SoundCall {
  id: string;
  operation: string;
  input: Values;
  isApproved?: boolean;
}

/** A call that a model has asked for. One with a `fault` is never made. */
export type ToolCall = SoundCall | { id: string; fault: string };

/** Where an agent stands. It is saved with the run before each call that it leads to. */
export interface Conversation {
  /** In the form of OpenAI's chat API. */
  messages: Values[];
  rounds: number;
  /** The calls of the last round that have no result yet. They are made in order. */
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

/** A pattern is an operation's name, or the start of one and then `*`. */
export function isListed(patterns: string[], operation: string): boolean {
  return patterns.some((pattern) =>
    pattern.endsWith('*') ? operation.startsWith(pattern.slice(0, -1)) : pattern === operation,
  );
}

/** The one JSON object in a reply. Models put code fences, or prose with braces of its own, around it. */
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
    const source = balanced(text.slice(found.index));
    opening.lastIndex = found.index + source.length;
    try {
      objects.push(parseExactly(source));
    } catch {
      // It is prose, and an object may still follow.
    }
  }
  return objects;
}

/** The text up to where its first brace closes. */
function balanced(text: string): string {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/gs)) {
    if (token === '{') depth++;
    if (token === '}' && --depth === 0) return text.slice(0, index + 1);
  }
  return text;
}
