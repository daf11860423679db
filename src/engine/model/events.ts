import type { Values } from '../../base/values.js';
import type { Fields } from '../../schema/fields.js';
import type { FileRecord } from '../../schema/file-fields.js';
import type { WriteKeys } from '../rules/writes/record.js';
import type { JobResult } from './commands.js';
import type { ModelRequest } from './conversation.js';
import type { Outcome, Signer } from './state.js';
import type { RefusalSummary } from './token.js';

export type Action =
  | 'agreed'
  | 'refused'
  | 'submitted'
  | 'withdrawn'
  | 'sent_back'
  | 'rejected'
  | 'delegated'
  | 'signer_added'
  | 'reassigned';

/** A task as people see it. `number` is unique within the run. */
export interface OpenTask {
  number: number;
  activityId: string;
  activityName: string;
  kind: 'user' | 'countersign' | 'external' | 'resubmit' | 'ask' | 'approve';
  /** It needs an agreement or a refusal, in so many words. */
  decides: boolean;
  /** It decides nothing, but can be refused: it is the starter's own, or the model routes on its refusal. */
  refusable?: boolean;
  /** The earliest refusal that stands where it is open. */
  refusal?: RefusalSummary;
  /** The fields that must be given afresh. */
  verdicts?: string[];
  title: string;
  details?: string;
  files?: FileRecord[];
  users: string[];
  roles: string[];
  /** People who cannot take it, though it names them, a role of theirs or nobody. */
  barred: string[];
  /** In a countersign, its own seat and those whose turn is yet to come. */
  signers?: Pick<Signer, 'users' | 'roles' | 'memberOf'>[];
  fields: Fields;
  /** The fields that have a value already, which stays unless another is given. */
  values?: Values;
  dueAt?: number;
}

/** What a task showed the person who completed it, and what they changed. */
export interface Shown {
  title: string;
  details?: string;
  values: Values;
  files: string[];
  changed: Values;
}

export interface Acted {
  type: 'task.acted';
  task: number;
  activityId: string;
  activityName: string;
  userId: string;
  action: Action;
  comment?: string;
  /** Who received the task, or the steps that the run went back to. */
  to?: string[];
  shown?: Shown;
}

/** What happened in a step, in order. */
export type Event =
  | { type: 'run.started' }
  | { type: 'run.ended'; outcome: Outcome; userId?: string; comment?: string }
  | { type: 'run.incident'; activityId?: string; code: string; message: string }
  | { type: 'run.retried'; userId: string; variables: string[] }
  | { type: 'run.went_back'; activityIds: string[]; variables: string[]; userId: string }
  | { type: 'run.message'; userId: string; name: string }
  | { type: 'run.timer'; activityId: string }
  | { type: 'run.agent_call'; activityId: string; operation: string }
  | { type: 'write.settled'; activityId: string; writeId: string; outcome: string; userId: string }
  | { type: 'write.reused'; activityId: string; writeId: string }
  | { type: 'write.holding'; activityId: string }
  | { type: 'write.answered_late'; activityId: string; writeId: string; outcome: string }
  | { type: 'task.created'; task: OpenTask }
  | { type: 'task.updated'; task: OpenTask }
  | { type: 'task.cancelled'; task: number }
  | Acted;

export interface CallEffect extends WriteKeys {
  type: 'call';
  ticket: number;
  operation: string;
  input: Values;
  /** How fixed values such as 12E4 were typed, for an operation whose schema is known only at the call. */
  spellings?: Values;
  retry: number;
  key: string;
  /** Set for a later attempt of a write. */
  attempt?: number;
  at?: number;
}

/** Work for the world outside. Each answers with a signal that carries its ticket. */
export type Effect =
  | { type: 'timer'; ticket: number; at: number }
  | CallEffect
  | { type: 'redeliver'; ticket: number; jobResult: JobResult }
  | { type: 'think'; ticket: number; request: ModelRequest; retry: number }
  | {
      type: 'start_child';
      ticket: number;
      processCode: string;
      projectId?: string;
      variables: Values;
      agreed?: boolean;
      /** The variables that the parent will not take back. */
      kept?: string[];
      /** Those that hold what a call returned. */
      returned?: string[];
    }
  | { type: 'cancel_child'; ticket: number };

/** Outside work that going back could not undo. */
export interface EffectNotUndone {
  activityId: string;
  activityName: string;
  effect: string;
}
