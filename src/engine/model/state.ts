import { mapValues, own, type Values } from '../../base/values.js';
import type { Fields } from '../../schema/fields.js';
import type { ItemPath } from '../flow/item-variables.js';
import type { OpenWrite } from '../rules/writes/record.js';
import type { JobResult } from './commands.js';
import type { Conversation } from './conversation.js';
import type { Decision } from './graph.js';
import type { RefusalSummary, Token } from './token.js';

/** Stored with every state. Raise it, and migrate on load, when the meaning of stored data changes. */
export const STATE_FORMAT = 2;

/** The scope of the process itself, and the writer of what no step wrote. */
export const ROOT = 0;

/**
 * A run is the path that it has taken, less what was undone. Each visit names the visits that caused it and
 * keeps what it consumed, so going back is the same operation for every structure: remove the target's
 * descendants, and put back what they took.
 */
export interface State {
  format: number;
  run: RunInfo;
  /** In order of creation, so causes come before their effects. Read closed ones through `Machine`. */
  visits: Visit[];
  /** Closed visits up to this id, and writes and performers that others have replaced, may be in the archives. */
  archivedUpTo?: number;
  /** Tokens that wait: at a join, or at the end of their scope. */
  arrivals: Arrival[];
  /** The variables are the last write of each name. */
  updates: VariableUpdate[];
  performers: { visit: number; node: string; users: string[] }[];
  /** Visits, tickets and tasks draw their numbers from here, and no number is used twice. */
  sequence: number;
  nodesVisited: number;
  /** Set while tokens wait at a join that nothing can reach any more. */
  deadlock?: Incident;
  /** How long an entrypoint has worked, and while it does, since when and the ticket of its timeout. */
  work?: { spentMs: number; since?: number; ticket?: number; extended?: boolean };
  /** The steps that have begun a write or a child run. It spares a look at the writes. */
  wroteAt?: string[];
  /** The steps that may have written before an upgrade, in a way that left no trace. */
  mayHaveWritten?: string[];
  /** Signals that would have moved the run past an unsettled write. */
  deferred?: JobResult[];
  /** For each step, the restore after which an administrator has found that it had not written. */
  checkedSince?: Record<string, number>;
  /** What people have changed, until the engine has seen whether anyone must be asked again. */
  changes?: Change[];
  /** The visits that going back has made count again, until the engine has held them against later changes. */
  revived?: number[];
  /** The `sequence` of the last agreement at each step, also if it was taken back. It spares a search of the history. */
  agreed?: Record<string, number>;
  /** The steps whose people agreed to a value that the starter has since changed, with the step and visit of the change. */
  outdated?: Record<string, { changedAt: string; visit: number }>;
  /** Someone had agreed in a run above this one when it began, so what it was started with is agreed. */
  agreedAbove?: boolean;
  /** What a child run was started with, and its parent will go on with whatever becomes of it here. */
  keptAbove?: string[];
  /** The variables that another run has handed over, and that hold what a call returned. */
  returned?: string[];
  /** In a child run: a write has been done, here or in a run that this one called. */
  wrote?: boolean;
  outcome?: Outcome;
}

/** What expressions see as `run`. */
export interface RunInfo {
  processInstanceId: number;
  runId: string;
  processCode: string;
  appInstanceId: string;
  startedBy: string;
  /** How many call activities are above this run. */
  depth: number;
}

export interface Outcome {
  status: 'success' | 'refused' | 'failed' | 'cancelled' | 'timed_out';
  node?: string;
  decision?: Decision;
  errorCode?: string;
  /** The earliest refusal that stood when the run ended as refused or failed. */
  refusal?: RefusalSummary;
  /** A decision that a child run has left open or refused, which its parent must not go on without. */
  undecided?: RefusalSummary;
  /** The steps that may have written between a backup and its restore, and that the run has not come to since. */
  mayHaveWritten?: string[];
  /** What an entrypoint returns. */
  output?: Values;
  /** Why YAML steps failed. */
  failure?: Failure;
}

export interface Change {
  name: string;
  /** Absent if it had no value. */
  was?: unknown;
  /** Where it was made, and the run's `sequence` at that time. */
  visit: number;
  at: number;
  userId: string;
  /** It is not for this person to change what was agreed, so all who agreed are asked again. */
  asksAgain?: boolean;
}

export interface Arrival {
  scope: number;
  from: number;
  token: Token;
  /** Absent at the end of a scope. */
  flow?: string;
  /** The token has yet to cancel the other branches of this fork. */
  escapes?: string;
  /** What an item of a loop yields. */
  item?: { index: number; value: unknown };
}

export interface Visit {
  id: number;
  node: string;
  /** The visit of the sub-process or loop that holds this one, or `ROOT`. */
  scope: number;
  status: 'open' | 'done' | 'cancelled';
  causes: number[];
  /** Visits whose outcome let an inclusive join fire without them. Undoing one undoes the join. */
  depends?: number[];
  token: Token;
  /** The token with which it chose among its own flows, if it is no gateway. */
  left?: Token;
  /** The run's `sequence` when the child run that it called came back agreed. */
  agreedAt?: number;
  consumed?: Arrival[];
  /** The visit that ended this one. Undoing it reopens this one. */
  closedBy?: number;
  /** The sub-process or loop that this visit leaves. */
  exits?: number;
  /** How often going back has reopened it. */
  pass: number;
  /** Names the outside work that the visit waits for. A result with another ticket is stale. */
  ticket?: number;
  /** That work is a call, not a child run. */
  calling?: boolean;
  /** That call waits for a slot of its connection. */
  waitsForSlot?: boolean;
  write?: OpenWrite;
  /** An earlier release asked for its call, and kept no record of sending it. */
  mayHaveSent?: boolean;
  /** An administrator has found that its write was not done. */
  isChecked?: boolean;
  /** The digest of an input with which an administrator has let it write again. */
  repeatsWith?: string;
  /** Its call has failed, and was a read although the model could not show that. */
  onlyRead?: boolean;
  conversation?: Conversation;
  locals?: Values;
  /** Set on the visit that holds a loop. */
  items?: unknown[];
  /** Set on the visit of one item. */
  index?: number;
  waits?: Wait[];
  signing?: Signing;
  /** Started by a non-interrupting boundary event, beside its host. */
  aside?: boolean;
  /** Who has done something here, in a way that a withdrawal must not erase. */
  actedBy?: string;
  /** The outside work that was queued here: an operation, or a process. */
  reached?: string;
  incident?: Incident;
  /** Its incident is a failure that a catch has yet to be found for. */
  failing?: boolean;
  /** The decision that its child run had left open or refused when the step failed. */
  undecided?: RefusalSummary;
  /** It opens once its project's queue admits the run. */
  queued?: boolean;
  /** How often a failed child has been started again. */
  retries?: number;
  /** The size of what the items of a loop have yielded. */
  bytes?: number;
}

/** A timer or message that an open visit listens for: its own, a boundary's, or that of a catch in a race. */
export interface Wait {
  node: string;
  ticket: number;
  message?: string;
  at?: number;
  repeat?: Repeat;
  /** It is the step's own timeout. */
  expires?: boolean;
}

export interface Repeat {
  every: string;
  /** Ticks left after the one at `at`. Absent means without end. */
  left?: number;
  until?: number;
  /** The zone of the cycle's start, if that names one. Its days are counted there. */
  timeZone?: string;
}

/** The people of one human step. A plain task is a round with one seat. */
export interface Signing {
  signers: Signer[];
  countersign: boolean;
  /** No human step came before it. */
  first: boolean;
  /** It is a decision, and not a form, a notice or work to report. */
  decides: boolean;
  /** Its refusal would stand: it is not `optional`, nor about one call of an agent. */
  binds?: boolean;
  /** The model says that it is the starter's own. */
  own?: boolean;
  /** The starter may not come by a seat through a role or a hand-over, nor in any way if it `decides`. */
  barsStarter: boolean;
  /** Someone has given one of its tasks to other people. */
  handedOver?: boolean;
  /** An `approve` that asks the starter to confirm their own run, or anyone to confirm an agent's call. */
  confirms?: boolean;
  dueAt?: number;
}

export interface Signer {
  users: string[];
  roles: string[];
  /** The seat was given to a member of these roles, who must still be one. */
  memberOf?: string[];
  locals?: Values;
  added?: boolean;
  /** The number of the open task, or of the one that was voted on. */
  task?: number;
  vote?: Vote;
}

export interface Vote {
  userId: string;
  /** A task that decides nothing is `agreed` once it is submitted. */
  decision: Decision;
  /** The run's `sequence` when it was cast. */
  at: number;
  comment?: string;
  falseFields: string[];
  verdicts?: Values;
  /** Its verdicts are a "no". */
  byVerdict?: boolean;
  values?: Values;
}

export interface VariableUpdate {
  visit: number;
  /** The step that wrote. Absent for the start and for an operator. */
  node?: string;
  userId?: string;
  name: string;
  value: unknown;
  /** A person supplied it unasked: it was unset, and on no form. */
  unasked?: boolean;
  /** An operator gave it, with a retry. */
  corrected?: boolean;
  /** The items of repeated steps in which it was written, and whether the variable has had a value only in such. */
  items?: ItemPath;
  perItem?: boolean;
  /** It is a decision's verdict. */
  verdict?: boolean;
  /** The run's `sequence` when the variable first had a value. */
  since: number;
  /** The run's `sequence` when it took this value in place of another. */
  changedAt?: number;
}

/** The person whose value a variable holds. */
export type ValueSource = Pick<VariableUpdate, 'corrected'> & { userId: string };

export interface Failure {
  code: string;
  message: string;
  /** Set when the author wrote the failure. Only then is its message meant for the caller. */
  errCode?: number | string;
}

export interface Incident extends Failure {
  /** What could not be applied, and a retry applies again. Without it a retry opens the step anew. */
  jobResult?: JobResult;
  /** The write that an administrator must settle. */
  writeId?: string;
  /** For `already_done`, that of the input which was not sent. */
  digest?: string;
}

export type RunStatus = Outcome['status'] | 'queued' | 'running' | 'waiting_for_input' | 'incident';

export function variablesOf(state: State): Values {
  return Object.fromEntries(state.updates.map(({ name, value }) => [name, value]));
}

/** The parameters of YAML steps, with null for each that was left out. */
export function inputOf(parameters: Fields, variables: Values): Values {
  return mapValues(parameters, (_, name) => own(variables, name) ?? null);
}

export function holdsTicket(visit: Visit, ticket: number): boolean {
  return (
    visit.status === 'open' &&
    (visit.ticket === ticket || !!visit.waits?.some((wait) => wait.ticket === ticket))
  );
}

/** Whether a signal with this ticket would still be heard. */
export function awaits(state: State, ticket: number): boolean {
  return state.work?.ticket === ticket || state.visits.some((visit) => holdsTicket(visit, ticket));
}

/** Whether a call is outstanding. That is what takes a slot of a project's queue, and counts as work. */
export function isWorking(state: State): boolean {
  return state.visits.some((visit) => visit.status === 'open' && visit.calling && !visit.incident);
}

export function isQueued(state: State): boolean {
  return state.visits.some((visit) => visit.status === 'open' && visit.queued);
}

export function incidentsOf(state: State): (Incident & { node?: string })[] {
  const open = state.visits.filter((visit) => visit.status === 'open');
  const local = open.flatMap(({ incident, node }) => (incident ? [{ ...incident, node }] : []));
  return state.deadlock ? [...local, state.deadlock] : local;
}

export function statusOf(state: State): RunStatus {
  if (state.outcome) return state.outcome.status;
  if (incidentsOf(state).length > 0) return 'incident';
  if (isQueued(state)) return 'queued';
  return state.visits.some((visit) => visit.status === 'open' && visit.signing)
    ? 'waiting_for_input'
    : 'running';
}
