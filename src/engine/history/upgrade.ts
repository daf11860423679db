import { groupBy, type Values } from '../../base/values.js';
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

/** What the upgrade needs from the audit log, because a format 1 state does not have it. */
export interface AuditHistory {
  /** The comments of votes, by task number. */
  comments: Map<number, string>;
  /** The steps from which the run was sent back. */
  returnedFrom: string[];
}

/** Pass the state with its archives. The refusals are found by replaying the run's visits. */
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
  /** The token that left each visit: `stored` as format 1 had it, and `leaving` as the replay computes it. */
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
    // Format 1 did not store when a vote was cast, so each voter is assumed to have seen every value.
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

  /** Gives the refusal the id of its visit, so that comparing ids still shows which scopes it was made in. */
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

  /** Adds the refusal to a finished run's outcome. A run that succeeded after a later agreement stays a success. */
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

/** Combines a stored token with the refusals of the replayed one. */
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
 * Renames the keys of a format 1 state or archive, which is all that a finished run needs to be shown. Returns a
 * newer one unchanged.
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
