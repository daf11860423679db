import type { ClockReading } from '../../base/dates.js';
import { overLimit } from '../../base/errors.js';
import type { Limits } from '../../base/limits.js';
import type { People } from '../../base/people.js';
import { copyOf, mapValues, own, type Values } from '../../base/values.js';
import type { Scope } from '../../expressions/expression.js';
import type { FileRecord } from '../../schema/file-fields.js';
import { variablesAt } from '../flow/item-variables.js';
import { NeedsArchives } from '../history/archives.js';
import { Ledger } from '../rules/writes/ledger.js';
import type { WriteQuery, WriteRecord } from '../rules/writes/record.js';
import type { Effect, EffectNotUndone, Event } from './events.js';
import type { Flow, Semantics } from './graph.js';
import type { ChildRun, Node, WorkOutcome } from './node.js';
import {
  type Failure,
  inputOf,
  type Outcome,
  ROOT,
  type State,
  type ValueSource,
  type Visit,
  variablesOf,
} from './state.js';
import { decisionOf, standingRefusals, type Token } from './token.js';
import type { Topology } from './topology.js';

/** What a graph can call. */
export interface Callables {
  /** Whether calling the operation, or any that the pattern matches, changes nothing or is harmless. */
  isRead(operation: string): boolean;
  /** Undefined where that is not known, as when the process is computed or not deployed. */
  calleeOf(child: ChildRun): Topology | undefined;
}

/** All that the engine knows of the world. */
export interface Context extends Callables, ClockReading {
  /** The child run that a run has started with a ticket, if it has begun. */
  childOf(processInstanceId: number, ticket: number): State | undefined;
  /** The runs above this one, topmost first, each with the ticket by which it called the next. */
  callers(): { state: State; ticket: number }[];
  writesOf(query: WriteQuery): WriteRecord[];
  /** When the topmost run was restored from a backup in which it was unfinished. */
  restoredAt(): number | undefined;
  people: People;
  limits: Limits;
  /** The files that the command names, by id. */
  files?: Map<string, FileRecord>;
  /** The project's queue has no room for the run, so no step may begin. */
  held?: boolean;
}

/** However many expressions one command evaluates, it holds the server no longer than this. */
const EXPRESSIONS_MS = 3000;

/** Work that a command has yet to do. A queue of these, not recursion, carries tokens through the graph. */
export type Move =
  | { type: 'travel'; flow: Flow; from: Visit; token: Token }
  | { type: 'enter'; node: string; scope: number; causes: number[]; token: Token }
  | { type: 'open'; visit: Visit }
  | { type: 'finish'; visit: Visit; token: Token; names?: Values; givenBy?: Record<string, ValueSource> }
  | { type: 'leave'; visit: Visit };

export type NewVisit = Pick<Visit, 'node' | 'scope' | 'causes' | 'token'> & Partial<Visit>;

/** The working copy of a run during one command. If the command throws, the copy is dropped. */
export class Machine {
  readonly semantics: Semantics;
  readonly state: State;
  readonly moves: Move[] = [];
  readonly events: Event[] = [];
  readonly effects: Effect[] = [];
  readonly warnings: string[] = [];
  readonly effectsNotUndone: EffectNotUndone[] = [];
  /** The ids of the files that the command has put into the run. */
  readonly files = new Set<string>();
  /** The visits that open once a change of values has been looked into. */
  readonly paused = new Set<Visit>();
  readonly ledger: Ledger;
  /** The key under which the worker that asked may send its write. */
  sends?: string;
  /** The activities that the caller chose with `nextActivityId`. */
  chosen: string[] = [];
  variables: Values = {};
  open = new Set<Visit>();
  private byId = new Map<number, Visit>();
  private visited = 0;
  private readonly budget = { ms: EXPRESSIONS_MS };

  constructor(
    readonly topology: Topology,
    state: State,
    readonly context: Context,
  ) {
    this.semantics = topology.graph.semantics;
    this.state = copyOf(state);
    this.ledger = new Ledger(context);
    this.reindex();
  }

  /** Call after removing visits or writes from the state. */
  reindex(): void {
    this.byId = new Map(this.state.visits.map((visit) => [visit.id, visit]));
    this.open = new Set(this.state.visits.filter((visit) => visit.status === 'open'));
    this.variables = variablesOf(this.state);
  }

  nextNumber(): number {
    return ++this.state.sequence;
  }

  visit(id: number): Visit {
    const visit = this.byId.get(id);
    if (visit) return visit;
    this.assertWhole();
    throw new Error(`The run has no visit ${id}.`);
  }

  /** Every visit that is later than the visit `id`. */
  visitsAfter(id: number): Visit[] {
    const { visits, archivedUpTo = ROOT } = this.state;
    if (id < archivedUpTo) throw new NeedsArchives();
    return visits.slice(visits.findLastIndex((visit) => visit.id <= id) + 1);
  }

  history(): Visit[] {
    return this.visitsAfter(ROOT);
  }

  /** Call before concluding anything from a visit or an earlier write not being in the state. */
  assertWhole(): void {
    if (this.state.archivedUpTo) throw new NeedsArchives();
  }

  nodeOf(visit: Visit): Node {
    return this.topology.node(visit.node);
  }

  label(nodeId: string): string {
    return this.topology.label(nodeId);
  }

  addVisit(fields: NewVisit): Visit {
    const { nodesPerCommand, nodesPerRun } = this.context.limits;
    const what = (): string => `The number of nodes visited, looping through ${this.label(fields.node)},`;
    if (++this.visited > nodesPerCommand) throw overLimit('nodesPerCommand', nodesPerCommand, what());
    if (++this.state.nodesVisited > nodesPerRun) throw overLimit('nodesPerRun', nodesPerRun, what());
    const visit: Visit = { id: this.nextNumber(), status: 'open', pass: 0, ...fields };
    this.state.visits.push(visit);
    this.byId.set(visit.id, visit);
    if (visit.status === 'open') this.open.add(visit);
    return visit;
  }

  close(visit: Visit, status: 'done' | 'cancelled', closer?: Visit): void {
    if (status === 'cancelled') this.nodeOf(visit).cancel?.(this, visit);
    visit.status = status;
    if (closer) visit.closedBy = closer.id;
    delete visit.waits;
    delete visit.incident;
    delete visit.failing;
    delete visit.write;
    this.open.delete(visit);
  }

  reopen(visit: Visit): void {
    visit.status = 'open';
    delete visit.closedBy;
    delete visit.incident;
    this.open.add(visit);
    this.moves.push({ type: 'open', visit });
  }

  finish(
    visit: Visit,
    token: Token = visit.token,
    names?: Values,
    givenBy?: Record<string, ValueSource>,
  ): void {
    this.moves.push({ type: 'finish', visit, token, names, givenBy });
  }

  /** Gives a waiting visit the outcome of its outside work. */
  resume(visit: Visit, outcome: WorkOutcome): void {
    this.nodeOf(visit).resume?.(this, visit, outcome);
  }

  raiseIncident(visit: Visit, code: string, message: string): void {
    visit.incident = { code, message };
  }

  /** Marks a YAML step as failed. What follows is settled once no token is moving, since it may cancel others. */
  fail(visit: Visit, failure: Failure): void {
    this.nodeOf(visit).cancel?.(this, visit);
    delete visit.ticket;
    delete visit.waits;
    Object.assign(visit, { status: 'open', incident: failure, failing: true });
    this.open.add(visit);
  }

  /** Call through `endRun`, which sees to it that the outcome tells of a refusal. */
  end(outcome: Outcome): void {
    for (const visit of this.open) this.close(visit, 'cancelled');
    this.moves.length = 0;
    this.state.arrivals = [];
    this.state.outcome = outcome;
    delete this.state.deadlock;
    delete this.state.changes;
    delete this.state.revived;
    delete this.state.deferred;
  }

  /** The visit itself, then the sub-processes and loops around it, innermost first. */
  enclosing(visit: Visit): Visit[] {
    return visit.scope === ROOT ? [visit] : [visit, ...this.enclosing(this.visit(visit.scope))];
  }

  /** What an expression sees at a visit. */
  scopeAt(visit: Visit, token: Token = visit.token, extra: Values = {}): Scope {
    const { run } = this.state;
    const { results, parameters, types } = this.topology.graph;
    const shared = this.semantics.sharesVariables
      ? variablesAt(this, visit)
      : {
          ...mapValues(results, (name) => own(this.variables, name) ?? null),
          input: inputOf(parameters, this.variables),
        };
    const names: Values = { run, starter: this.context.people.get(run.startedBy), ...shared };
    for (const { locals } of this.enclosing(visit).reverse()) Object.assign(names, locals);
    const { now, timeZone } = this.context;
    const scope = { names, now, timeZone, fields: types, budget: this.budget };
    if (!this.semantics.exposesDecision) return scope;
    // A later "yes" on another branch must not hide the "no" that this token carries.
    Object.assign(names, ...standingRefusals(token).map(({ verdicts }) => verdicts), extra);
    const decision = decisionOf(token);
    if (decision) {
      names.approved = decision === 'agreed';
      names.approvalStatus = decision;
    } else if (token.presumed) {
      delete names.approved;
      delete names.approvalStatus;
    }
    return scope;
  }
}
