import { decimalOf } from '../../base/decimal.js';
import { holds, readsOf } from '../../expressions/expression.js';
import { DECISION_NAMES } from '../choices.js';
import type { Decision, Quorum, TaskNode } from '../graph.js';
import { COUNTERS, counters } from '../items.js';
import type { Machine } from '../machine.js';
import { isWritable } from '../rules/agreed-values.js';
import type { Round, Visit } from '../state.js';

export interface Ballot {
  visit: Visit;
  node: TaskNode;
  round: Round;
}

function quorumOf({ node, round }: Ballot): Quorum {
  return (round.countersign && node.countersign?.quorum) || { kind: 'all' };
}

function isMet(machine: Machine, ballot: Ballot, agreed: number, decision: Decision = 'agreed'): boolean {
  const quorum = quorumOf(ballot);
  const total = ballot.round.seats.filter((seat) => !seat.added).length;
  switch (quorum.kind) {
    case 'all':
      return agreed === total;
    case 'count':
      return agreed >= quorum.count;
    case 'share':
      return total > 0 && decimalOf(quorum.share).times(total).lte(agreed);
    case 'condition':
      return holds(quorum.condition, machine.scopeAt(ballot.visit, { decision }, counters(total, agreed)));
  }
}

/** Whether some number of agreements up to `most` meets the quorum, or a voter could yet change what it reads. */
export function isInReach(machine: Machine, ballot: Ballot, agreed: number, most: number): boolean {
  const quorum = quorumOf(ballot);
  const read = quorum.kind === 'condition' ? readsOf(quorum.condition).names : [];
  const variables = read.filter((name) => !COUNTERS.includes(name) && !DECISION_NAMES.includes(name));
  if (most > agreed && variables.some((name) => isWritable(machine, ballot.visit, ballot.node.form, name)))
    return true;
  for (let count = most; count >= Math.max(agreed, 1); count--) {
    if (isMet(machine, ballot, count)) return true;
  }
  return false;
}

/** The round's decision, counted from its votes, as soon as it is certain. `last` is the vote just cast. */
export function tally(machine: Machine, ballot: Ballot, last: Decision): Decision | undefined {
  const added = ballot.round.seats.filter((seat) => seat.added);
  const seats = ballot.round.seats.filter((seat) => !seat.added);
  if (added.some((seat) => seat.vote?.decision === 'refused')) return 'refused';
  const agreed = seats.filter((seat) => seat.vote?.decision === 'agreed').length;
  const undecided = seats.filter((seat) => !seat.vote).length;
  if (!isMet(machine, ballot, agreed, last)) {
    return isInReach(machine, ballot, agreed, agreed + undecided) ? undefined : 'refused';
  }
  // A condition that a refusal makes true, such as `!approved`, is a veto.
  if (agreed === 0 || (last === 'refused' && !isMet(machine, ballot, agreed))) return 'refused';
  return added.some((seat) => !seat.vote) ? undefined : last;
}
