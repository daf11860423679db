import type { Place } from '../base/problems.js';
import type { Values } from '../base/values.js';
import type { AgentNode, Graph, Mapping } from '../engine/model/graph.js';
import type { WriteKeys } from '../engine/rules/writes/record.js';
import type { Fields } from '../schema/fields.js';
import type { Agent } from './agent.js';
import type { By } from './assignment.js';
import type { Review } from './review.js';

export interface Question {
  title?: string;
  details?: string;
  files?: unknown;
  fields?: Fields;
  due?: string;
  by?: By;
  quorum?: number | 'all';
  sequential?: boolean;
  allowSelf?: boolean;
}

/** What each verb takes. spec/config/steps.schema.yaml describes these, and the keys of a step. */
export interface Verbs {
  set: Values;
  call: string;
  ask: Question;
  approve: Question;
  switch: { when?: string | boolean; next: string }[];
  parallel: Record<string, Step[]>;
  wait: string;
  process: string;
  agent: Agent;
  fail: { errCode?: number | string; message: string };
}

export interface Step extends Partial<Verbs>, WriteKeys {
  id: string;
  title?: string;
  if?: string | boolean;
  each?: unknown;
  with?: Values;
  retry?: number;
  timeout?: string;
  allowSelf?: boolean;
  optional?: boolean;
  overrules?: boolean | string | string[];
  evenIfRefused?: boolean;
  next?: string;
  catch?: string;
  refused?: string;
}

/** What a `call` names: an operation, or an entrypoint of a related project. */
export interface Callee {
  operation: string;
  projectId?: string;
  /** The keys of its result, where they are known. */
  returns?: string[];
}

/** What the steps of one workflow can reach. Each method reports, at `place`, what is wrong with the use. */
export interface StepResolver {
  review: Review;
  callee(name: string, input: Mapping, step: Place): Callee | undefined;
  process(code: string, input: Mapping, step: Place): void;
  agent(node: AgentNode, place: Place): void;
  /** Checks the paths in the input of each call, once the whole graph is known. */
  paths(graph: Graph, placeOf: (id: string) => Place | undefined): void;
  assignees(by: By | undefined, place: Place): void;
}
