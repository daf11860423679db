import type { State, Visit } from '../model/state.js';

/** What a long run has set aside, so that a step costs no more late in the run than early. */
export type Archive = Pick<State, 'visits' | 'updates' | 'performers'>;

/** The latest visits that stay in the state, and the fewest that are worth setting aside. */
const RECENT = 100;

/**
 * The engine throws this where it would read something that is archived, as going back does. The command has
 * then changed nothing, and is to be given again with the state from `withArchives`.
 */
export class NeedsArchives extends Error {}

/** Moves out of a state what a step forward is unlikely to read, once there is enough of it. */
export function archive(state: State, recent: number = RECENT): { state: State; archived?: Archive } {
  if (state.visits.length < 2 * recent) return { state };
  const [old, visits] = split(state.visits, new Set([...inUse(state), ...state.visits.slice(-recent)]));
  if (old.length < recent) return { state };
  const [oldUpdates, updates] = split(
    state.updates,
    lastOfEach(state.updates, ({ name, items }) => JSON.stringify([name, items])),
  );
  const [oldPerformers, performers] = split(
    state.performers,
    lastOfEach(state.performers, ({ node }) => node),
  );
  const archivedUpTo = Math.max(state.archivedUpTo ?? 0, old.at(-1)?.id ?? 0);
  return {
    state: { ...state, visits, updates, performers, archivedUpTo },
    archived: { visits: old, updates: oldUpdates, performers: oldPerformers },
  };
}

/** The whole state, from all its archives in the order in which they were made. */
export function withArchives({ archivedUpTo: _, ...state }: State, archives: Archive[]): State {
  const parts = [...archives, state];
  return {
    ...state,
    visits: parts.flatMap(({ visits }) => visits).sort((a, b) => a.id - b.id),
    updates: parts.flatMap(({ updates }) => updates),
    performers: parts.flatMap(({ performers }) => performers),
  };
}

/**
 * The engine relies on finding these in the state: every open visit, the last closed one with people, and for each step
 * that has been the run's first, one such visit. The others only spare it the archives.
 */
function inUse({ visits, arrivals }: State): Visit[] {
  const waiting = new Set(arrivals.map(({ from }) => from));
  const loops = new Set(visits.filter(({ status, items }) => status === 'open' && items).map(({ id }) => id));
  const signings = visits.filter(({ status, signing }) => status !== 'open' && signing);
  return [
    ...visits.filter(({ id, status, scope }) => status === 'open' || waiting.has(id) || loops.has(scope)),
    ...signings.slice(-1),
    ...lastOfEach(
      signings.filter(({ signing }) => signing?.first),
      ({ node }) => node,
    ),
  ];
}

function lastOfEach<Item>(items: Item[], keyOf: (item: Item) => string): Set<Item> {
  return new Set(new Map(items.map((item) => [keyOf(item), item])).values());
}

function split<Item>(items: Item[], kept: Set<Item>): [Item[], Item[]] {
  return [items.filter((item) => !kept.has(item)), items.filter((item) => kept.has(item))];
}
