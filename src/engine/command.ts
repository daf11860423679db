import type { Values } from '../base/values.js';
import type { Decision } from './graph.js';
import type { Giver, Outcome } from './state.js';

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
  givenBy?: Record<string, Giver>;
  /** The variables that are still as the run was started with them. */
  untouched?: string[];
  wrote?: boolean;
  /** Someone agreed in it, whatever became of that. */
  hadAgreement?: boolean;
}

/** News from a worker. Nobody waits for the answer, so a failure to apply it becomes an incident. */
export type Signal =
  | { type: 'timer'; ticket: number }
  | { type: 'result'; ticket: number; result: unknown }
  | { type: 'failure'; ticket: number; code: string; message: string; uncatchable?: boolean }
  | { type: 'child_ended'; ticket: number; child: ChildResult };

export type Command =
  | ({ type: 'start'; agreed?: boolean; kept?: string[] } & Directions)
  | ({ type: 'complete'; decision?: Decision } & OnTask & Directions)
  | ({ type: 'withdraw'; busyChildren?: number[] } & OnTask)
  | ({ type: 'send_back'; target?: string } & OnTask)
  | ({ type: 'reject' } & OnTask)
  | ({ type: 'delegate'; to: string } & OnTask)
  | ({ type: 'add_signer'; signer: string } & OnTask)
  | ({ type: 'reassign'; users: string[]; roles: string[] } & OnTask)
  | ({ type: 'message'; name: string; userId: string } & Directions)
  | ({ type: 'retry'; userId: string } & Directions)
  | { type: 'cancel'; userId?: string; comment?: string }
  | { type: 'admit' }
  | { type: 'recover' }
  | { type: 'restaff' }
  | Signal;

export type CommandOf<T extends Command['type']> = Extract<Command, { type: T }>;
