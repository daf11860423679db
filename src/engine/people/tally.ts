import { quoteAll } from '../../base/wording.js';
import { holds, readsOf } from '../../expressions/expression.js';
import type { Decision, Quorum, TaskNode } from '../graph.js';
import { COUNTERS, counters } from '../items.js';
import type { Machine } from '../machine.js';
import { DECISION_NAMES } from '../refusal.js';
import type { Round, Visit } from '../state.js';
import { mayChange } from '../variables.js';
import { isUnassigned } from './assignment.js';
import { eligibleFor } from './seats.js';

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
      return agreed / total >= quorum.share;
    case 'condition':
      return holds(quorum.condition, machine.scopeAt(ballot.visit, { decision }, counters(total, agreed)));
  }
}

/** Whether some number of agreements up to `most` meets the quorum, or a voter could yet change what it reads. */
function isInReach(machine: Machine, ballot: Ballot, agreed: number, most: number): boolean {
  const quorum = quorumOf(ballot);
  const read = quorum.kind === 'condition' ? readsOf(quorum.condition).names : [];
  const variables = read.filter((name) => !COUNTERS.includes(name) && !DECISION_NAMES.includes(name));
  if (most > agreed && variables.some((name) => mayChange(machine, ballot.visit, ballot.node.form, name)))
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

/** Why a round cannot be decided by the people it names, if it cannot. */
function shortage(machine: Machine, ballot: Ballot): string | undefined {
  const { node, round } = ballot;
  if (round.seats.length === 0) {
    const { startedBy } = machine.state.run;
    return node.by?.manager
      ? `${quoteAll([startedBy])} has no manager`
      : 'its list of people is empty or too short';
  }
  const waiting = round.seats.filter((seat) => !seat.vote && !seat.added);
  const assigned = waiting.filter((seat) => !isUnassigned(seat));
  const people = new Set(assigned.flatMap((seat) => eligibleFor(machine, round, seat)));
  const obtainable = Math.min(people.size, assigned.length) + waiting.length - assigned.length;
  const agreed = round.seats.filter((seat) => !seat.added && seat.vote?.decision === 'agreed').length;
  if (isInReach(machine, ballot, agreed, agreed + obtainable)) return undefined;
  const roles = [...new Set(assigned.flatMap((seat) => seat.roles))];
  const among = roles.length > 0 ? ` in the role ${quoteAll(roles)}` : '';
  if (obtainable === 0) return `nobody${among} is eligible`;
  return `its quorum is out of reach with ${obtainable} eligible${among}`;
}

/** Makes a round that is short of people an incident, and clears the incident once it no longer is. */
export function checkStaffing(machine: Machine, ballot: Ballot): void {
  const { visit } = ballot;
  const cause = shortage(machine, ballot);
  if (!cause && visit.incident?.code === 'too_few_people') delete visit.incident;
  if (!cause) return;
  const hasTask = ballot.round.seats.some((seat) => !seat.vote && seat.task !== undefined);
  const remedy = `Correct the people or the variables and call retry_run${hasTask ? ', or call reassign_task on its task' : ''}.`;
  machine.raise(
    visit,
    'too_few_people',
    `${machine.label(visit.node)} cannot be decided: ${cause}. ${remedy}`,
  );
}
