import { calledCode, type Node } from '../../model/node.js';
import { perGraph, type Topology } from '../../model/topology.js';
import { type Appeals, possibleAppeals } from './appeals.js';
import { booleanFields } from './known-values.js';
import { type Path, type PathAtNode, PathSearch } from './path-search.js';

// Sums up the path search. The write guard uses it to tell a payment, which an agreement reaches too, from a rejection
// letter, which only a refusal reaches.

/** Which steps a run can reach while a refusal stands, and which without one, whatever its variables are. */
export interface Reachability {
  /** The steps that some path reaches with no refusal standing. Only a refusal leads to the others. */
  shared: Set<string>;
  /** For each step, the steps whose refusal can stand when it opens. */
  refusals: Map<string, Set<string>>;
  appeals: Appeals;
  /** There were too many paths to follow, so every step counts as shared. */
  isPartial: boolean;
}

export const reachabilityOf = perGraph((topology): Reachability => {
  const appeals = new Map(possibleAppeals(topology));
  const isStated = (node: Node): boolean => !!node.task?.overrules;
  /**
   * A task that an agreement reaches too is not an appeal, unless it has `overrules`. Returns whether any was
   * dropped.
   */
  const dropAppealsIn = (reached: Set<string>): boolean => {
    const ordinary = [...appeals.keys()].filter((id) => reached.has(id) && !isStated(topology.node(id)));
    for (const id of ordinary) appeals.delete(id);
    return ordinary.length > 0;
  };
  // The paths without refusals are few, and rule out most candidates, so follow those first.
  dropAppealsIn(reachedByAgreement(topology, new PathSearch(topology, appeals, false).follow().all));
  for (;;) {
    const { all, isPartial } = new PathSearch(topology, appeals, true).follow();
    const refusals = new Map<string, Set<string>>();
    for (const { node, path } of all)
      if (path.refusal) refusals.set(node.id, (refusals.get(node.id) ?? new Set<string>()).add(path.refusal));
    const agreed = reachedByAgreement(topology, all);
    const ids = topology.nodes.map(({ id }) => id);
    const shared = new Set(ids.filter((id) => isPartial || agreed.has(id) || !refusals.has(id)));
    if (!dropAppealsIn(isPartial ? shared : agreed)) return { shared, refusals, appeals, isPartial };
  }
});

function reachedByAgreement(topology: Topology, all: PathAtNode[]): Set<string> {
  const where = (test: (path: Path) => unknown): Set<string> =>
    new Set(all.filter(({ path }) => test(path)).map(({ node }) => node.id));
  // After an unsure step, the author may have meant a path for refusals. That does not excuse a real refusal made
  // later, so a step that one can reach counts as shared.
  const refusedAfter = where(({ refusal, unsureAt }) => refusal && unsureAt);
  const unsure = [...where(({ refusal }) => !refusal)].filter((id) => refusedAfter.has(id));
  const sure = where(({ refusal, unsureAt }) => !refusal && !unsureAt);
  // If a false field leads to the same call as a true one, the field is a detail such as `urgent`, and not a "no".
  const agreedWork = new Set([...sure].map((id) => calleeNameOf(topology.node(id))));
  const isByField = ({ refusal, unsureAt }: Path): boolean =>
    !refusal && !!unsureAt && booleanFields(topology.node(unsureAt)).length > 0;
  const alike = all.filter(
    ({ node, path }) => isByField(path) && calleeNameOf(node) && agreedWork.has(calleeNameOf(node)),
  );
  return new Set([...sure, ...unsure, ...alike.map(({ node }) => node.id)]);
}

function calleeNameOf({ child, call }: Node): string | undefined {
  return child ? `process ${calledCode(child)}` : call?.operation;
}
