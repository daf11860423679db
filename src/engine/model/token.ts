import type { Values } from '../../base/values.js';
import type { Decision } from './graph.js';

// A token is what moves along the flows of a run. It carries what has been decided on its way.

/** A refusal as people are told of it. One with no `by` is a decision that was cut short. */
export interface RefusalSummary {
  activityId: string;
  by?: string;
  comment?: string;
}

/** A refusal as tokens carry it. */
export interface Refusal {
  id: number;
  /** The step of this run that was refused. For a refusal in a child run, that is the call. */
  node: string;
  summary: RefusalSummary;
  /**
   * One that is `reopened` stops nothing, but is the run's result until something is agreed or written. One that is
   * `settled` is carried so that a join lifts the copies on other branches.
   */
  status: 'stands' | 'reopened' | 'settled';
  /** The refusals that stood when it was made, and those of them that its step was an appeal against. */
  under?: number[];
  against?: number[];
  /** The starter has done a task since. */
  reworked?: boolean;
  /** The verdicts that were given with it. */
  verdicts?: Values;
}

export interface Token {
  /** The last decision on its way, where that is an agreement, or a "no" that does not stand. */
  decision?: Decision;
  /** What `approved` reads where there is no such decision. With `nothing`, no variable may stand in for it. */
  presumed?: Decision | 'nothing';
  refusals?: Refusal[];
  /** A refusal that no choice has yet been made by. It may pass gateways, and never enters a step. */
  unrouted?: Unrouted;
  /** The step whose timer sent it, if nobody has acted since. At a join its refusal needs a route. */
  timedOut?: string;
  /** The step whose refusal sent it this way, where that no longer stands: it was a choice, or has been overruled. */
  detour?: string;
}

export interface Unrouted {
  node: string;
  /** The fields that were given as false, and the verdicts that were a "no". */
  fields: string[];
  byVerdict?: boolean;
  /** The step was a choice, so the run goes on even where nothing routes on it. */
  optional?: boolean;
}

export function standingRefusals({ refusals = [] }: Token): Refusal[] {
  return refusals.filter(({ status }) => status === 'stands');
}

export function hasStandingRefusal(token: Token): boolean {
  return standingRefusals(token).length > 0;
}

/** What `approved` and `approvalStatus` read. */
export function decisionOf(token: Token): Decision | undefined {
  if (hasStandingRefusal(token)) return 'refused';
  return token.decision ?? (token.presumed === 'nothing' ? undefined : token.presumed);
}
