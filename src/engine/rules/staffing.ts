import { unique } from '../../base/values.js';
import { quote, quoteAll } from '../../base/wording.js';
import type { Machine } from '../machine.js';
import { isUnassigned } from '../people/assignment.js';
import { eligibleFor, membersOf } from '../people/seats.js';
import { type Ballot, isInReach } from '../people/tally.js';
import type { Incident, Seat, Visit } from '../state.js';
import { leavesOut } from './starter.js';

// A task that nobody can decide makes its run an incident, for as long as that is so.

export function lacksPeople({ incident }: Visit): boolean {
  return incident?.code === 'too_few_people' || incident?.code === 'self_approval';
}

/** Why a round cannot be decided by the people it names, if it cannot. */
function shortage(machine: Machine, ballot: Ballot): string | undefined {
  const { node, round } = ballot;
  if (round.seats.length === 0) {
    const { startedBy } = machine.state.run;
    return node.by?.manager
      ? `${quote(startedBy)} has no manager`
      : 'its list of people is empty or too short';
  }
  const isEmpty = (seat: Seat): boolean =>
    !isUnassigned(seat) && eligibleFor(machine, round, seat).length === 0;
  const undecided = round.seats.filter((seat) => !seat.vote);
  const waiting = undecided.filter((seat) => !seat.added);
  const assigned = waiting.filter((seat) => !isUnassigned(seat));
  const people = new Set(assigned.flatMap((seat) => eligibleFor(machine, round, seat)));
  const obtainable =
    Math.min(people.size, assigned.filter((seat) => !isEmpty(seat)).length) +
    waiting.length -
    assigned.length;
  const agreed = round.seats.filter((seat) => !seat.added && seat.vote?.decision === 'agreed').length;
  const roles = unique(assigned.flatMap((seat) => seat.roles));
  const among = roles.length > 0 ? ` in the role ${quoteAll(roles)}` : '';
  if (!isInReach(machine, ballot, agreed, agreed + obtainable))
    return obtainable === 0
      ? `nobody${among} is eligible`
      : `its quorum is out of reach with ${obtainable} eligible${among}`;
  // An added signer must answer whatever the quorum, and signers in turn wait for the one whose turn it is.
  const awaited = undecided.filter(
    (seat) => seat.added || (node.countersign?.sequential && seat === waiting[0]),
  );
  const stuck = awaited.find(isEmpty);
  return stuck && `it waits for ${quoteAll([...stuck.users, ...stuck.roles])}, who cannot act`;
}

export function staffingIncident(machine: Machine, ballot: Ballot): Incident | undefined {
  const cause = shortage(machine, ballot);
  if (!cause) return undefined;
  const { visit, round } = ballot;
  const { startedBy } = machine.state.run;
  const undecided = round.seats.filter((seat) => !seat.vote);
  const hasTask = undecided.some((seat) => seat.task !== undefined);
  const isSelf =
    undecided.some(
      (seat) =>
        leavesOut(machine, round, seat) && membersOf(machine.context.people, seat).includes(startedBy),
    ) && undecided.every((seat) => eligibleFor(machine, round, seat).length === 0);
  const step = machine.label(visit.node);
  if (isSelf) {
    const message =
      `Only ${quote(startedBy)} could decide ${step}, and nobody approves their own request. Name someone else for ` +
      'the step, or give it allowSelf: true. In a run that has begun, reassign_task gives its task to someone else.';
    return { code: 'self_approval', message };
  }
  const remedy = `Correct the people, or the variables with retry_run${hasTask ? ', or call reassign_task on its task' : ''}.`;
  return { code: 'too_few_people', message: `${step} cannot be decided: ${cause}. ${remedy}` };
}

/** Makes a round that is short of people an incident, and clears the incident once it no longer is. */
export function checkStaffing(machine: Machine, ballot: Ballot): void {
  const { visit } = ballot;
  if (visit.incident && !lacksPeople(visit)) return;
  const incident = staffingIncident(machine, ballot);
  if (incident) visit.incident = incident;
  else delete visit.incident;
}
