import type { Expression, Source } from '../../expressions/expression.js';
import type { Fields } from '../../schema/fields.js';
import type { WriteKeys } from '../rules/writes/record.js';

/** Stored with every graph. Raise it, and migrate on load, when the meaning of stored data changes. */
export const GRAPH_FORMAT = 2;

/** Every graph begins at this node. A colon keeps both ids apart from any XML id. */
export const START = 'signoff:start';
/** The task that a rejected run gives its starter. It flows to `START`. */
export const RESUBMIT = 'signoff:resubmit';

/** A process as plain data, whatever it was written in. */
export interface Graph {
  format: number;
  nodes: Node[];
  flows: Flow[];
  /** What a start takes. */
  parameters: Fields;
  /** The author has declared the parameters, so a start takes no other variable. */
  declared?: boolean;
  /** Variables that hold the starter's id, which callers cannot set. */
  initiators: string[];
  /** Set when it was written as YAML steps. */
  steps?: Steps;
}

/** YAML steps share no variables. Expressions see the parameters as `input`, and each step's result by its id. */
export interface Steps {
  /** The variable that holds each step's result. */
  results: Record<string, string>;
  /** The types of those names, where they are known. */
  fields: Fields;
  /** Set for an entrypoint of a project. */
  entrypoint?: { id: string; title: string; timeoutMs: number };
}

/** What an answer to an `approve` holds. */
export const APPROVAL_FORM: Fields = {
  approved: { type: 'boolean', title: 'Approve', required: true },
  comment: { type: 'string', title: 'Comment', max: 10_000 },
};

export type Decision = 'agreed' | 'refused';

export interface Flow {
  id: string;
  from: string;
  to: string;
  condition?: Source;
  /** The flow is open only to this decision. */
  decision?: Decision;
  isDefault?: boolean;
  /** What a `switch` yields when it takes this flow. */
  name?: string;
}

export type Mapping = Record<string, Expression>;

export interface NodeBase extends WriteKeys {
  id: string;
  name: string;
  /** The sub-process that holds the node. */
  parent?: string;
  each?: Each;
  /** Names that only this step, and the steps inside it, can see. */
  input?: Mapping;
  /** Variables to set when the step is done. Sees `result`. */
  output?: Mapping;
  /** The variable that takes a YAML step's result. */
  yields?: string;
  /** On the catch of a YAML step, the variable that takes the error. */
  catchesInto?: string;
  /** The step fails if it is not done by then. */
  timeout?: Expression;
  /** The step is a choice: its refusal routes the run, and never stands. */
  optional?: boolean;
  /** This write runs while a refusal stands. */
  evenIfRefused?: boolean;
}

/** Where repeated work gets its items: a list, or a number. */
export interface Items {
  source: Expression;
  /** `source` gives how many, not the items themselves. */
  counted?: boolean;
  /** The name of the current item. */
  as?: string;
}

export interface Each {
  items: Items;
  sequential: boolean;
  until?: Source;
  collect?: { into: string; value: Expression };
}

/** Routes and nothing else. Start events, link events and plain throws are gateways too. */
export interface GatewayNode extends NodeBase {
  kind: 'gateway';
  split: 'exclusive' | 'inclusive' | 'parallel';
  /** Waits for every incoming flow, or for those that can still bring a token. */
  join?: 'all' | 'active';
  /** The step whose `if` this is. */
  guards?: string;
}

export interface EndNode extends NodeBase {
  kind: 'end';
  terminate?: boolean;
  errorCode?: string;
}

/** Waits for the first of the catches that it flows to. */
export interface RaceNode extends NodeBase {
  kind: 'race';
}

export interface Assignment {
  users: Expression[];
  roles: Expression[];
  manager?: boolean;
  starter?: boolean;
}

export type Quorum =
  | { kind: 'all' }
  | { kind: 'count'; count: number }
  | { kind: 'share'; share: number }
  | { kind: 'condition'; condition: Source };

export interface Countersign {
  sequential: boolean;
  quorum: Quorum;
  /** One seat for each item. Without it, one for each person whom the step names. */
  items?: Items;
}

export interface TaskNode extends NodeBase {
  kind: 'task';
  taskKind: 'user' | 'external' | 'resubmit' | 'ask' | 'approve';
  title: Expression;
  details?: Expression;
  files?: Expression;
  form: Fields;
  by?: Assignment;
  /** As the request of a run it is the starter's, whomever it names. */
  starterFirst?: boolean;
  allowSelf?: boolean;
  /** Whether it is a decision, where the author has said so. */
  decides?: boolean;
  /** It is an appeal: against the refusals that lead to it, or those of these steps. */
  overrules?: true | string[];
  /** Which values of its verdict are a "no". */
  refusedWhen?: Source;
  countersign?: Countersign;
  /** An ISO 8601 duration or date. */
  due?: Expression;
  /** It approves one call of the agent that is its `parent`. No flow leads to it. */
  confirmsCall?: boolean;
}

/** A task of YAML steps, whose answer is its result. */
export function isQuestion({ taskKind }: TaskNode): boolean {
  return taskKind === 'ask' || taskKind === 'approve';
}

export type Trigger =
  | { type: 'timer'; schedule: Expression }
  | { type: 'message'; name: string }
  | { type: 'error'; code?: string };

export interface CatchNode extends NodeBase {
  kind: 'catch';
  trigger: Trigger;
  boundary?: { host: string; interrupting: boolean };
}

export interface ScopeNode extends NodeBase {
  kind: 'scope';
  entries: string[];
  /** The steps of each branch of a `parallel`. */
  branches?: Record<string, string[]>;
}

export interface ChildNode extends NodeBase {
  kind: 'child';
  /** With `projectId`, the id of one of its entrypoints. */
  processCode: Expression;
  projectId?: string;
  retry?: number;
  variables: Mapping;
  passAll: boolean;
  takeAll: boolean;
}

/** The process or entrypoint that a step calls, unless that is computed. */
export function calledCode({ processCode }: ChildNode): string | undefined {
  return processCode.kind === 'literal' ? String(processCode.value) : undefined;
}

export interface CallNode extends NodeBase {
  kind: 'call';
  operation: string;
  with: Mapping;
  retry: number;
}

export interface AgentNode extends NodeBase {
  kind: 'agent';
  model: string;
  instructions?: Expression;
  prompt: Expression;
  tools: string[];
  confirm: string[];
  confirmBy?: Assignment;
  allowSelf?: boolean;
  maxRounds: number;
  /** The fields of its answer. */
  returns?: Fields;
  /** Extra attempts to reach the model. */
  retry: number;
}

/** The id of the task at which an agent's calls are approved. */
export function confirmationOf(agentId: string): string {
  return `${agentId}:confirm`;
}

/** Does nothing but set its `output`, or yield its `value`. */
export interface SetNode extends NodeBase {
  kind: 'set';
  value?: Expression;
}

export interface FailNode extends NodeBase {
  kind: 'fail';
  errCode: Expression;
  message: Expression;
}

/** The end of an entrypoint. */
export interface ReturnNode extends NodeBase {
  kind: 'return';
  value: Expression;
}

export type Node =
  | GatewayNode
  | EndNode
  | RaceNode
  | TaskNode
  | CatchNode
  | ScopeNode
  | ChildNode
  | CallNode
  | AgentNode
  | SetNode
  | FailNode
  | ReturnNode;

/** Whether a node is a task that no author wrote: the starter's resubmission, or the confirmation of an agent's call. */
export function isAddedTask(node: Node): boolean {
  return node.kind === 'task' && (node.taskKind === 'resubmit' || !!node.confirmsCall);
}
