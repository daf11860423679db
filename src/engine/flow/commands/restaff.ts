import type { Machine } from '../../model/machine.js';
import { hasTask } from '../../model/node.js';
import { assignSigners } from '../../rules/people/assignment.js';
import type { TaskVisit } from '../../rules/people/quorum.js';
import { eligibleFor, openTasksInTurn } from '../../rules/people/signers.js';
import { checkStaffing, staffingIncident } from '../../rules/people/staffing.js';

/** The people have changed. A step that is short of them names them anew, and is an incident if it still is. */
export function restaff(machine: Machine): void {
  for (const visit of machine.open) {
    const node = machine.nodeOf(visit);
    if (!visit.signing || !hasTask(node)) continue;
    const taskVisit = { visit, node, signing: visit.signing };
    const refilled = staffingIncident(machine, taskVisit) && refill(machine, taskVisit);
    if (refilled && !staffingIncident(machine, refilled)) visit.signing = refilled.signing;
    checkStaffing(machine, { visit, node, signing: visit.signing });
    if (!visit.incident) openTasksInTurn(machine, node, visit.signing);
  }
}

/** The round with those whom the step names today in place of those who cannot act. Votes and hand-overs stay. */
function refill(machine: Machine, taskVisit: TaskVisit): TaskVisit | undefined {
  const { visit, node, signing } = taskVisit;
  if (signing.handedOver && !signing.countersign) return undefined;
  const named = assignSigners(machine, visit, node).signers;
  const kept = signing.signers.filter(
    (signer) => signer.vote || signer.added || eligibleFor(machine, signing, signer).length > 0,
  );
  const taken = kept.flatMap((signer) => signer.vote?.userId ?? signer.users);
  const fresh = named.filter((signer) => !signer.users.some((user) => taken.includes(user)));
  // A signer who leaves is replaced, and never just dropped: that would lower what "all" or a share demands.
  const signers = [...kept, ...fresh];
  const isShort = signing.countersign && signers.length < signing.signers.length;
  return isShort || (signing.handedOver && fresh.some(({ memberOf }) => !memberOf))
    ? undefined
    : { visit, node, signing: { ...signing, signers } };
}
