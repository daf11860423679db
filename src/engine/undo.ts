import type { Machine } from './machine.js';
import { clearVote } from './people/seats.js';
import type { Visit, Write } from './state.js';

/**
 * Removes visits from the run as if they had never happened, and reopens the targets that caused them.
 * `removed` must hold every descendant of each of its members.
 */
export function undo(
  machine: Machine,
  targets: Visit[],
  removed: Set<Visit>,
  keep?: (write: Write) => boolean,
): void {
  const { state } = machine;
  const gone = new Set([...removed].map((visit) => visit.id));
  const silenced = new Set([...gone, ...targets.map((visit) => visit.id)]);
  for (const visit of removed) {
    listStanding(machine, visit);
    if (visit.status === 'open') machine.close(visit, 'cancelled');
  }
  const released = [...removed].sort((a, b) => a.id - b.id).flatMap((visit) => visit.consumed ?? []);
  state.arrivals = [...released, ...state.arrivals].filter((arrival) => !silenced.has(arrival.from));
  state.visits = machine.history().filter((visit) => !removed.has(visit));
  state.writes = state.writes.filter((write) => !gone.has(write.visit) || keep?.(write));
  state.performers = state.performers.filter((entry) => !gone.has(entry.visit));
  machine.reindex();

  for (const visit of state.visits) {
    const isTarget = targets.includes(visit);
    if (!isTarget && !gone.has(visit.closedBy ?? 0)) continue;
    for (const seat of visit.round?.seats ?? []) {
      if (isTarget || !seat.vote) clearVote(seat);
    }
    visit.pass++;
    machine.reopen(visit);
  }
}

/** A child run that is still open is cancelled. One that has ended, like a call, stands. */
function listStanding(machine: Machine, visit: Visit): void {
  const node = machine.nodeOf(visit);
  const external = node.kind === 'task' && node.taskKind === 'external' && visit.actedBy;
  const effect = external ? `done outside by ${visit.actedBy}` : visit.reached;
  if (!effect || (node.kind === 'child' && visit.status !== 'done')) return;
  machine.standing.push({ activityId: node.id, activityName: node.name, effect });
}
