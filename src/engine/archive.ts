import type { State, Visit } from './state.js';

/** What a long run has set aside, so that a step costs no more late in the run than early. */
export type Archive = Pick<State, 'visits' | 'writes' | 'performers'>;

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
  const [oldWrites, writes] = split(
    state.writes,
    lastOfEach(state.writes, ({ name, items }) => JSON.stringify([name, items])),
  );
  const [oldPerformers, performers] = split(
    state.performers,
    lastOfEach(state.performers, ({ node }) => node),
  );
  const archivedUpTo = Math.max(state.archivedUpTo ?? 0, old.at(-1)?.id ?? 0);
  return {
    state: { ...state, visits, writes, performers, archivedUpTo },
    archived: { visits: old, writes: oldWrites, performers: oldPerformers },
  };
}

/** The whole state, from all its archives in the order in which they were made. */
export function withArchives({ archivedUpTo: _, ...state }: State, archives: Archive[]): State {
  const parts = [...archives, state];
  return {
    ...state,
    visits: parts.flatMap(({ visits }) => visits).sort((a, b) => a.id - b.id),
    writes: parts.flatMap(({ writes }) => writes),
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
  const rounds = visits.filter(({ status, round }) => status !== 'open' && round);
  return [
    ...visits.filter(({ id, status, scope }) => status === 'open' || waiting.has(id) || loops.has(scope)),
    ...rounds.slice(-1),
    ...lastOfEach(
      rounds.filter(({ round }) => round?.first),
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
