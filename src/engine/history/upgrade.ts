import type { Values } from '../../base/values.js';
import { groupBy } from '../../base/values.js';
import type { Decision, Graph } from '../model/graph.js';
import { type Context, Machine } from '../model/machine.js';
import { hasTask } from '../model/node.js';
import { type Arrival, ROOT, STATE_FORMAT, type State, type Visit } from '../model/state.js';
import { hasStandingRefusal, standingRefusals, type Token } from '../model/token.js';
import { topologyOf } from '../nodes/index.js';
import { routesOnDecision } from '../rules/decisions/deciding-tasks.js';
import { verdictNames } from '../rules/decisions/verdicts.js';
import { isStartersTask, signingRulesOf } from '../rules/people/starter.js';
import {
  mergeTokens,
  onLeavingScope,
  onOpening,
  refusalsMadeIn,
  tokenAfterAgreement,
  tokenAfterRefusal,
  tokenAfterSubmission,
} from '../rules/refusals/refusals.js';
import type { WriteRecord } from '../rules/writes/record.js';
import type { Archive } from './archives.js';
import { agreedAt, descendantsOf, noteAgreement } from './lineage.js';
import { recordEarlierWrites } from './upgrade-writes.js';

// Upgrades states of format 1, whose tokens forgot a refusal as soon as it was routed.

interface FormatOneToken extends Token {
  refusal?: { node: string; falseFields: string[] };
  undecided?: boolean;
}

/** What only the audit log tells of a run. */
export interface AuditHistory {
  /** By the number of their task. */
  comments: Map<number, string>;
  /** The steps from which it has been sent back. */
  returnedFrom: string[];
}

/** Takes a whole state. It finds the refusals by going over the run again. */
export function upgradeState(
  graph: Graph,
  state: State,
  context: Context,
  audit: AuditHistory,
): { state: State; writes: WriteRecord[] } {
  const machine = new Machine(topologyOf(graph), state, context);
  new Replay(machine, audit.comments).play();
  recordEarlierWrites(machine, audit.returnedFrom);
  return { state: { ...machine.state, format: STATE_FORMAT }, writes: [...machine.ledger.changed.values()] };
}

class Replay {
  /** The token with which each visit was left, as it was stored and as it is now. */
  private readonly stored = new Map<number, FormatOneToken>();
  private readonly leaving = new Map<number, Token>();
  private readonly arrivals: Arrival[];
  private readonly closed: Map<number | undefined, Visit[]>;

  constructor(
    private readonly machine: Machine,
    private readonly comments: Map<number, string>,
  ) {
    const { visits, arrivals } = machine.state;
    this.arrivals = [...arrivals, ...visits.flatMap(({ consumed = [] }) => consumed)];
    this.closed = groupBy(
      visits.filter(({ status }) => status === 'cancelled'),
      ({ closedBy }) => closedBy,
    );
    for (const { causes, token, aside } of visits)
      for (const id of aside ? [] : causes) this.stored.set(id, token);
    for (const { from, token } of this.arrivals) this.stored.set(from, token);
  }

  play(): void {
    const { state, topology } = this.machine;
    // When each vote was cast is not stored, so each is taken to have seen every value.
    const now = state.sequence + 1;
    const first = new Map(state.updates.toReversed().map(({ name, visit }) => [name, visit]));
    for (const update of state.updates) {
      update.since = first.get(update.name) ?? ROOT;
      if (update.node && update.userId && verdictNames(topology, update.node).includes(update.name))
        update.verdict = true;
    }
    for (const visit of state.visits) {
      visit.token = restated(visit.token, this.arriving(visit));
      this.classify(visit, now);
      const { unrouted: _, ...token } = visit.status === 'done' ? this.left(visit, now) : visit.token;
      this.leaving.set(visit.id, token);
    }
    for (const arrival of this.arrivals)
      arrival.token = restated(arrival.token, this.leaving.get(arrival.from));
    state.sequence = now;
    for (const visit of state.visits) if (agreedAt(visit) > 0) noteAgreement(this.machine, visit, now);
    state.agreedAbove = state.run.depth > 0;
    if (state.outcome) this.conclude();
  }

  private arriving(visit: Visit): Token {
    const { machine } = this;
    const node = machine.nodeOf(visit);
    const isItem = visit.index !== undefined && !visit.exits;
    const from = isItem ? [visit.scope] : visit.causes;
    const tokenOf = (id: number): Token =>
      visit.aside || id === visit.scope ? machine.visit(id).token : (this.leaving.get(id) ?? {});
    const scope = visit.exits === undefined ? undefined : machine.visit(visit.exits);
    const wasOutvoted = scope?.items && node.each?.until && visit.token.decision !== 'refused';
    let token = mergeTokens(
      from.map(tokenOf).filter((one) => !wasOutvoted || refusalsMadeIn(scope, one).length === 0),
    );
    const interrupts = node.trigger || (scope && !scope.items);
    for (const other of interrupts ? (this.closed.get(visit.id) ?? []) : []) {
      token = mergeTokens([token, other.token]);
      const mayHaveDecided = machine.nodeOf(other).child && visit.token.decision === 'refused';
      if (other.signing?.binds || mayHaveDecided) token = this.refusing(other, token);
    }
    return scope ? onLeavingScope(machine, scope, token) : onOpening(machine, node, token);
  }

  private classify(visit: Visit, now: number): void {
    const { machine } = this;
    const [node, { signing }] = [machine.nodeOf(visit), visit];
    if (!signing || !hasTask(node)) return;
    const own = isStartersTask(machine, node, () => signing.signers[0]);
    Object.assign(signing, signingRulesOf(machine, visit, node, own));
    for (const { vote, task = 0 } of signing.signers)
      if (vote) Object.assign(vote, { at: now, comment: this.comments.get(task) });
  }

  private left(visit: Visit, now: number): Token {
    const { machine } = this;
    const node = machine.nodeOf(visit);
    const decision = (this.stored.get(visit.id) ?? machine.state.outcome)?.decision;
    const votersFor = (wanted: Decision): string[] =>
      (visit.signing?.signers ?? []).flatMap(({ vote }) => (vote?.decision === wanted ? [vote.userId] : []));
    if (node.child && !visit.items && !visit.exits) {
      if (decision === 'agreed') visit.agreedAt = now;
      return decision === 'refused' && !hasStandingRefusal(visit.token)
        ? this.refusing(visit, visit.token)
        : visit.token;
    }
    if (!visit.signing || node.task?.confirmsCall) return visit.token;
    const [agreed, refused] = [votersFor('agreed'), votersFor('refused')];
    if (refused.length > 0 && (agreed.length === 0 || decision === 'refused'))
      return this.refusing(visit, visit.token);
    if (visit.signing.decides) return tokenAfterAgreement(machine, visit, agreed);
    const byStarter = agreed.includes(machine.state.run.startedBy);
    return tokenAfterSubmission(visit, { byStarter, isRouted: routesOnDecision(machine.topology, node) });
  }

  /** A refusal takes the number of its visit, which places it among the scopes as it would have been. */
  private refusing(visit: Visit, token: Token): Token {
    const votes = visit.status === 'done' ? (visit.signing?.signers ?? []).map(({ vote }) => vote) : [];
    const vote = votes.find((one) => one?.decision === 'refused');
    this.machine.state.sequence = visit.id - 1;
    return tokenAfterRefusal(this.machine, visit, token, {
      activityId: visit.node,
      by: vote?.userId,
      comment: vote?.comment,
    });
  }

  /** A run that was agreed to after all, and so went on, keeps the result that it had. */
  private conclude(): void {
    const { machine } = this;
    const { outcome, visits } = machine.state;
    const causes = new Set(visits.flatMap((visit) => visit.causes));
    const last = visits.filter(({ id, closedBy }) => !causes.has(id) && !closedBy);
    const [refusal] = standingRefusals(mergeTokens(last.map(({ id }) => this.leaving.get(id) ?? {})));
    if (!outcome || !['success', 'refused', 'failed'].includes(outcome.status)) return;
    const after = refusal ? [...descendantsOf(machine, [machine.visit(refusal.id)])] : [];
    const isRefused =
      refusal && !(outcome.status === 'success' && after.some((visit) => agreedAt(visit) > 0));
    if (isRefused) Object.assign(outcome, { decision: 'refused', refusal: refusal.summary });
    if (isRefused && outcome.status === 'success') outcome.status = 'refused';
    if (outcome.status === 'success' && outcome.decision === 'refused') delete outcome.decision;
  }
}

/** A stored token, with the refusals of a replayed one. */
function restated({ decision, refusal, undecided }: FormatOneToken, replayed: Token = {}): Token {
  const { refusals } = replayed;
  const pending = refusal && { node: refusal.node, fields: refusal.falseFields };
  const isExplained = !!refusals?.some(({ status }) => status !== 'settled');
  const presumed = isExplained ? 'refused' : undecided && 'nothing';
  return {
    ...(decision && !isExplained && { decision }),
    ...(presumed && { presumed }),
    ...(refusals && { refusals }),
    ...(pending && { unrouted: pending }),
  };
}

/**
 * Gives a state or an archive of format 1 the key names of today. That is all that a run which has ended needs in order to be
 * shown. Any other is returned as it is.
 */
export function withCurrentNames<Part extends Archive>(stored: Part): Part {
  if (stored.updates) return stored;
  const { writes, ...rest } = Object(stored);
  return { ...rest, updates: writes, visits: stored.visits.map(renameInVisit) };
}

function renameInVisit(stored: object): Values {
  const { round, incident, ...visit } = Object(stored);
  const { seats, ...signing } = round ?? {};
  const { signal, ...cause } = incident ?? {};
  return {
    ...visit,
    ...(round && { signing: { ...signing, signers: seats } }),
    ...(incident && { incident: { ...cause, jobResult: signal } }),
  };
}
