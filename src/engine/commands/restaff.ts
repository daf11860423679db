import type { Machine } from '../machine.js';
import { seatRound } from '../people/assignment.js';
import { dealTasks, eligibleFor } from '../people/seats.js';
import type { Ballot } from '../people/tally.js';
import { checkStaffing, staffingIncident } from '../rules/staffing.js';

/** The people have changed. A step that is short of them names them anew, and is an incident if it still is. */
export function restaff(machine: Machine): void {
  for (const visit of machine.open) {
    const node = machine.nodeOf(visit);
    if (!visit.round || node.kind !== 'task') continue;
    const ballot = { visit, node, round: visit.round };
    const refilled = staffingIncident(machine, ballot) && refill(machine, ballot);
    if (refilled && !staffingIncident(machine, refilled)) visit.round = refilled.round;
    checkStaffing(machine, { visit, node, round: visit.round });
    if (!visit.incident) dealTasks(machine, node, visit.round);
  }
}

/** The round with those whom the step names today in place of those who cannot act. Votes and hand-overs stay. */
function refill(machine: Machine, ballot: Ballot): Ballot | undefined {
  const { visit, node, round } = ballot;
  if (round.handedOver && !round.countersign) return undefined;
  const named = seatRound(machine, visit, node).seats;
  const kept = round.seats.filter(
    (seat) => seat.vote || seat.added || eligibleFor(machine, round, seat).length > 0,
  );
  const taken = kept.flatMap((seat) => seat.vote?.userId ?? seat.users);
  const fresh = named.filter((seat) => !seat.users.some((user) => taken.includes(user)));
  // A signer who leaves is replaced, and never just dropped: that would lower what "all" or a share demands.
  const seats = [...kept, ...fresh];
  const isShort = round.countersign && seats.length < round.seats.length;
  return isShort || (round.handedOver && fresh.some(({ memberOf }) => !memberOf))
    ? undefined
    : { visit, node, round: { ...round, seats } };
}
