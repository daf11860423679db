import {
  candidatesOf,
  choicesAfter,
  DECISION_NAMES,
  isRouted,
  possibleFlows,
  readsDecision,
} from '../../flow/choices.js';
import { dominatorsOf } from '../../model/dominators.js';
import { type Flow, START } from '../../model/graph.js';
import type { Node } from '../../model/node.js';
import { throws } from '../../model/node.js';
import { closure, perNode, type Topology } from '../../model/topology.js';
import {
  copiesOfDecision,
  isStartersOwn,
  mayDecide,
  openingTask,
  routesOnDecision,
} from '../decisions/deciding-tasks.js';
import { likelyAnswers, verdictNames } from '../decisions/verdicts.js';
import { type Appeals, isAgainst, reopens, stepAt } from './appeals.js';
import { type Interruption, ownInterruptions, parallelInterruptions } from './interruptions.js';
import {
  afterOutput,
  booleanFields,
  type Ending,
  initialValues,
  type KnownValues,
  testedStepsBefore,
  truthsUnder,
  valuesAfter,
  whenAgreed,
  widened,
  withValues,
} from './known-values.js';

/** About a second's work. */
const MOST_WAYS = 100_000;

/** One kind of token. It follows one refusal, and another that stands beside it is followed by another way. */
export interface Path {
  refusal?: string;
  /** Another refusal stood first, so lifting this one does not clear the way. */
  isSecond?: boolean;
  reworked?: boolean;
  /** The step whose refusal has yet to make a choice. */
  unrouted?: string;
  /** A step that it has passed, at which the model does not show whether there was a refusal. */
  unsureAt?: string;
}

/** A way at a node, with all that is known of the tokens which come there by it. */
export interface Arrived {
  node: Node;
  way: Path;
  facts: KnownValues;
}

/** A decision at the top level, in no loop, of which conditions read nothing but `approved`. */
const isPlain = perNode((topology, id): boolean => {
  const node = topology.node(id);
  const isTold = [...valuesAfter(topology, node, 'refused', true).keys()].some(
    (path) => !DECISION_NAMES.includes(path),
  );
  if (!node.task || node.parent || node === openingTask(topology) || isTold) return false;
  return !closure(topology.following(id), (next) => topology.following(next)).has(id);
});

/** Follows every way through a graph, until none brings anything new. */
export class PathSearch {
  private readonly seen = new Map<string, Arrived>();
  private readonly pending = new Set<string>();

  constructor(
    private readonly topology: Topology,
    private readonly appeals: Appeals,
    private readonly withRefusals: boolean,
  ) {}

  follow(): { all: Arrived[]; isPartial: boolean } {
    this.enter(START, {}, initialValues(this.topology));
    let followed = 0;
    for (const key of this.pending) {
      if (++followed > MOST_WAYS) break;
      this.pending.delete(key);
      const arrived = this.seen.get(key);
      if (arrived) this.open(arrived.node, arrived.way, arrived.facts);
    }
    return { all: [...this.seen.values()], isPartial: this.pending.size > 0 };
  }

  private enter(id: string, arriving: Path, facts: KnownValues): void {
    const { topology } = this;
    const node = topology.node(id);
    if (arriving.unrouted && arriving.refusal && !topology.passesThrough(id)) return;
    const isLifted = arriving.refusal && reopens(topology, node, arriving.refusal, !!arriving.reworked);
    if (isLifted && arriving.isSecond) return;
    const unrouted = topology.passesThrough(id) ? arriving.unrouted : undefined;
    const hasComeRound = arriving.unsureAt && dominatorsOf(topology, arriving.unsureAt).has(id);
    const unsureAt = hasComeRound ? undefined : arriving.unsureAt;
    const way: Path = isLifted ? { unsureAt } : { ...arriving, unrouted, unsureAt };
    const refusal = way.refusal && !way.unrouted && this.isFinal(way.refusal) ? '*' : way.refusal;
    const key = [id, refusal, way.unrouted, !way.isSecond, !way.reworked, way.unsureAt].join();
    const earlier = this.seen.get(key);
    const known = earlier ? widened(earlier.facts, facts) : facts;
    if (!known) return;
    this.seen.set(key, { node, way: earlier?.way ?? way, facts: known });
    this.pending.add(key);
  }

  /** Refusals that nothing lifts, and that no condition tells apart, all go the same way. One is followed for all. */
  private isFinal(refusal: string): boolean {
    return this.appeals.size === 0 && isPlain(this.topology, refusal);
  }

  private open(node: Node, way: Path, facts: KnownValues): void {
    const { topology } = this;
    for (const cut of ownInterruptions(topology, node.id)) this.cut(node, cut, way, facts, true);
    for (const cut of parallelInterruptions(topology, node.id)) this.cut(node, cut, way, facts, false);
    for (const { id, boundary } of topology.boundaries(node.id))
      if (!boundary?.interrupting)
        this.enter(id, way, withValues(facts, valuesAfter(topology, node, 'skipped', false)));
    if (node.entries?.length) {
      for (const entry of node.entries) this.enter(entry, way, facts);
    } else if (node.task || node.child) {
      this.answer(node, way, facts);
    } else if (topology.following(node.id).length > 0 && !throws(node)) {
      this.leave(node, way, facts, node.skips ? 'skipped' : node.catchesInto ? 'failed' : 'agreed');
    }
  }

  /** Whether a step that opens on a way is a decision, or a call that may hold one. */
  private decides(node: Node, way: Path): boolean {
    if (node.child) return true;
    if (!mayDecide(this.topology, node)) return false;
    return !way.refusal || !!node.task?.isApproval || this.appeals.has(node.id);
  }

  private answer(node: Node, way: Path, facts: KnownValues): void {
    const { topology } = this;
    const decides = this.decides(node, way);
    const isStarters = isStartersOwn(topology, node);
    const lifts =
      decides && !isStarters && way.refusal && isAgainst(topology, this.appeals, node, way.refusal);
    const onward = lifts
      ? { unsureAt: way.unsureAt }
      : { ...way, reworked: way.reworked || (!!way.refusal && isStarters) };
    const isRead = decides || routesOnDecision(topology, node);
    if (!lifts || !way.isSecond) this.leave(node, onward, facts, 'agreed', isRead);
    if (decides && booleanFields(node).length > 0 && !likelyAnswers(topology, node.id))
      this.leave(node, { ...onward, unsureAt: way.unsureAt ?? node.id }, facts, 'unsure', true);
    if (!isRead && !isStarters) return;
    for (const refused of this.refusing(node, way))
      this.leave(node, { ...refused, unrouted: node.id }, facts, 'refused', true);
  }

  /** The ways that follow when a step is refused: that of its own refusal, and that of one which stood already. */
  private refusing(node: Node, way: Path): Path[] {
    if (node.optional) return [way];
    if (!this.withRefusals) return [];
    const own = { refusal: node.id, isSecond: !!way.refusal, unsureAt: way.unsureAt };
    return way.refusal ? [way, own] : [own];
  }

  private cut(
    node: Node,
    { by, isUnsure }: Interruption,
    way: Path,
    facts: KnownValues,
    isOwn: boolean,
  ): void {
    const { topology } = this;
    const step = stepAt(topology, node.id);
    const isUndecided = this.decides(step, way) && (!step.child || !by.catchesInto || this.isTimed(step));
    const isCertain = isUndecided && !step.child && step !== openingTask(topology);
    const plain = { ...way, unrouted: undefined };
    const ways = isUndecided ? this.refusing(step, plain) : [];
    if (way.refusal) ways.push(plain);
    else if (isOwn && !isCertain)
      ways.push({ unsureAt: way.unsureAt ?? (isUnsure || isUndecided ? step.id : undefined) });
    const known = withValues(facts, valuesAfter(topology, step, 'failed', true));
    for (const next of ways) {
      if (by.entries) this.exit(by, next, known);
      else this.enter(by.id, this.outOf(by.boundary?.host, next), known);
    }
  }

  private isTimed({ id }: Node): boolean {
    return this.topology.around(id).some((outer) => this.topology.node(outer).timeout);
  }

  /** No refusal leaves a step that is `optional`. */
  private outOf(step: string | undefined, way: Path): Path {
    const isInside = step && way.refusal && this.topology.around(way.refusal).includes(step);
    return isInside && this.topology.node(step).optional && !way.isSecond ? { unsureAt: way.unsureAt } : way;
  }

  private exit(scope: Node, way: Path, facts: KnownValues): void {
    const isOwn = !!way.refusal && this.topology.around(way.refusal).includes(scope.id);
    const onward = { ...this.outOf(scope.id, way), ...(isOwn && { unrouted: scope.id }) };
    this.leave(scope, onward, facts, isOwn ? 'refused' : 'agreed');
  }

  private leave(node: Node, way: Path, before: KnownValues, ending: Ending, decides = false): void {
    const { topology } = this;
    const facts = afterOutput(
      withValues(before, valuesAfter(topology, node, ending, decides)),
      !!way.refusal,
      node,
    );
    const isChoice = topology.isChoice(node);
    const flows = isChoice ? this.choose(node, way, facts) : topology.outgoing(node.id);
    const onward = isChoice ? { ...way, unrouted: undefined } : way;
    for (const flow of flows) {
      const beside = topology.joinOf(flow.to) ? testedStepsBefore(topology, flow.to) : [];
      this.enter(flow.to, onward, this.joined(facts, onward, node.id, beside));
    }
    const isLast = candidatesOf(topology, node, undefined).length === 0 && flows.length === 0;
    if (!isLast || node.parent === undefined) return;
    const scope = topology.node(node.parent);
    const ends = scope.branches ? testedStepsBefore(topology, scope.id) : [];
    this.exit(scope, way, this.joined(facts, way, node.id, ends));
  }

  /** Past a join, the decisions that the other branches had to pass have been made as well. */
  private joined(facts: KnownValues, way: Path, from: string, beside: string[]): KnownValues {
    if (beside.length === 0) return facts;
    const { topology } = this;
    const own = dominatorsOf(topology, from);
    const others = beside.filter((id) => !own.has(id));
    const refusedHere = new Set(way.refusal ? whenAgreed(topology, way.refusal).map(([path]) => path) : []);
    const news = others.flatMap((id) => whenAgreed(topology, id)).filter(([path]) => !refusedHere.has(path));
    return withValues(facts, new Map(news.map(([path, values]) => [path, way.refusal ? undefined : values])));
  }

  private choose(node: Node, way: Path, facts: KnownValues): Flow[] {
    const { topology } = this;
    const possible = (decision: 'agreed' | 'refused', known: KnownValues = facts): Flow[] =>
      possibleFlows(topology, node, candidatesOf(topology, node, decision), (condition) =>
        truthsUnder(known, !!way.refusal, condition),
      );
    if (!way.unrouted) {
      if (!node.onlyRoutes) return possible('agreed');
      return way.refusal ? possible('refused') : possible('agreed');
    }
    const step = topology.node(way.unrouted);
    const fields = [...booleanFields(step), ...copiesOfDecision(step)];
    const verdicts = likelyAnswers(topology, step.id) ? verdictNames(topology, step.id) : [];
    const reads = (flow: Flow): boolean => readsDecision(flow, [...fields, ...verdicts]);
    const all = topology.outgoing(node.id);
    if (!way.refusal || all.some((flow) => flow.decision === 'refused')) return possible('refused');
    // A field routes a refusal only by being false, and a person who chooses the way can choose any.
    const isByField =
      !isRouted(topology, step.id, verdicts) && choicesAfter(topology, step.id).includes(node);
    const falses = new Map(booleanFields(step).map((name) => [name, isByField ? [false] : undefined]));
    const taken = possible('refused', verdicts.length > 0 ? facts : withValues(facts, falses));
    const isExclusive = topology.splitOf(node) === 'exclusive';
    const isChosen = isExclusive && all.filter((flow) => !flow.condition).length > 1;
    const dependsOn = (flow: Flow): Flow[] => {
      if (!flow.condition) return isExclusive || flow.isDefault ? all : [];
      return isExclusive ? all.slice(0, all.indexOf(flow) + 1) : [flow];
    };
    return taken.filter((flow) => (isChosen && !flow.condition) || dependsOn(flow).some(reads));
  }
}
