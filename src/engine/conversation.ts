import type { Values } from '../base/values.js';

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
