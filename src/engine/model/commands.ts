import type { SideEffect } from '../../base/errors.js';
import type { Values } from '../../base/values.js';
import type { CallEffect } from './events.js';
import type { Decision } from './graph.js';
import type { Outcome, ValueSource } from './state.js';

export interface Actor {
  userId: string;
  /** The key may act as others, so it may take a task that names nobody. */
  actsAsOthers: boolean;
  /** A tool call with the key that started the run: the model, and not the person. */
  isStartersModel?: boolean;
}

/** What a caller may say about where the run goes next. */
export interface Directions {
  variables?: Values;
  nextActivityId?: string;
  nextPerformers?: Record<string, string[]>;
}

export interface OnTask {
  task: number;
  actor: Actor;
  comment?: string;
}

export interface ChildResult extends Outcome {
  processInstanceId?: number;
  runId?: string;
  variables: Values;
  /** The variables that a person supplied unasked. They never replace one that the parent has. */
  unasked?: string[];
  /** Who gave each variable that a person gave. */
  givenBy?: Record<string, ValueSource>;
  /** The variables that are still as the run was started with them. */
  untouched?: string[];
  /** The variables that hold what a call returned. */
  returned?: string[];
  wrote?: boolean;
  /** Someone agreed in it, whatever became of that. */
  hadAgreement?: boolean;
}

/** A worker asks whether it may make an attempt of a write. */
export interface Sending extends Pick<CallEffect, 'ticket' | 'operation' | 'input' | 'retry' | 'key'> {
  type: 'sending';
  attempt: number;
  idempotent: boolean;
  /** Its connection or its method has it made again when the run comes back to it. */
  repeats: boolean;
  /** How long the worker waits for the answer. */
  timeoutMs: number;
  /** It starts a run of Signoff. A restore forgets that run, but not what it has written. */
  startsRun?: boolean;
}

interface CallAttempt {
  ticket: number;
  /** Set for a write, to the key under which it was sent. */
  writeId?: string;
  attempt?: number;
}

export interface FailedCall extends CallAttempt {
  type: 'failure';
  code: string;
  message: string;
  uncatchable?: boolean;
  /** Absent if the other system did nothing. */
  effect?: SideEffect;
  /** Another attempt would fail in the same way. */
  isFinal?: boolean;
  retryAfter?: number;
  /** Its connection is no longer in the config. */
  isUnconfigured?: boolean;
  /** It has turned out to be a read. */
  wasRead?: boolean;
}

export type CallResponse = ({ type: 'result'; result: unknown } & CallAttempt) | FailedCall;

/** News from a worker. Nobody waits for the answer, so a failure to apply it becomes an incident. */
export type JobResult =
  | { type: 'timer'; ticket: number }
  | { type: 'slot'; ticket: number; isWaiting: boolean }
  | Sending
  | CallResponse
  | { type: 'child_ended'; ticket: number; child: ChildResult };

/** What an administrator says of a write whose outcome is unknown, or that was already done. */
export interface Settlement {
  outcome: 'done' | 'not_done';
  result?: unknown;
  writeId?: string;
}

export type Command =
  | ({ type: 'start'; agreed?: boolean; kept?: string[]; returned?: string[] } & Directions)
  | ({ type: 'complete'; decision?: Decision } & OnTask & Directions)
  | ({ type: 'withdraw'; busyChildren?: number[] } & OnTask)
  | ({ type: 'send_back'; target?: string } & OnTask)
  | ({ type: 'reject' } & OnTask)
  | ({ type: 'delegate'; to: string } & OnTask)
  | ({ type: 'add_signer'; signer: string } & OnTask)
  | ({ type: 'reassign'; users: string[]; roles: string[] } & OnTask)
  | ({ type: 'message'; name: string; userId: string } & Directions)
  | ({ type: 'retry'; userId: string; settlement?: Settlement } & Directions)
  | { type: 'cancel'; userId?: string; comment?: string }
  | { type: 'admit' }
  | { type: 'recover' }
  | { type: 'restaff' }
  | { type: 'resume' }
  | JobResult;

export type CommandOf<T extends Command['type']> = Extract<Command, { type: T }>;
