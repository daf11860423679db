import { descendantsOf, findAncestor } from '../../history/lineage.js';
import { dominatorsOf } from '../../model/dominators.js';
import type { Machine } from '../../model/machine.js';
import type { Visit } from '../../model/state.js';
import { hasStandingRefusal, type Token } from '../../model/token.js';
import { closure, type Topology } from '../../model/topology.js';
import { visitKeyOf } from './ledger.js';

// When a run comes back to before a write, the write stands, and answers for its step the next time.

/** Call with the visits that the run has gone back over, or is to make again. */
export function markComingBack(machine: Machine, visits: Iterable<Visit>): void {
  const { state, ledger } = machine;
  const isMadeOnce = (visit: Visit): boolean => {
    const { repeat, harmless } = machine.nodeOf(visit);
    return !!visit.reached && !!state.wroteAt?.includes(visit.node) && !repeat && !harmless;
  };
  const visitKeys = [...visits].filter(isMadeOnce).map((visit) => visitKeyOf(state.run, visit));
  for (const record of ledger.ofVisits(visitKeys))
    if (record.outcome === 'done' && !record.repeats && !record.returned)
      ledger.save({ ...record, returned: 'open' });
}

/**
 * Call for each visit that a token opens. If a refusal has brought it round to a step again, it has come back to all
 * that was written since that step. Any other loop is a new pass.
 */
export function noteLoopPass(machine: Machine, visit: Visit, arriving: Token): void {
  const { topology, state } = machine;
  if (state.wroteAt && (hasStandingRefusal(arriving) || arriving.detour)) {
    const before = dominatorsOf(topology, visit.node);
    const isPass = ({ node, index, exits }: Visit): boolean =>
      node === visit.node ? index === undefined && !exits : before.has(node);
    const last = findAncestor(machine, visit, isPass);
    if (last?.node === visit.node) markComingBack(machine, [last, ...descendantsOf(machine, [last])]);
  }
  const { detour, ...token } = visit.token;
  if (detour && !arriving.unrouted && endsDetour(topology, detour, visit.node)) visit.token = token;
}

/** The way of a refusal that no longer stands ends where it has come round, or has met the way of an agreement for good. */
function endsDetour(topology: Topology, refused: string, node: string): boolean {
  if (dominatorsOf(topology, refused).has(node)) return true;
  const without = closure([refused], (id) => (id === node ? [] : topology.onward(id)));
  return [...without].every(
    (id) => id === node || topology.onward(id).length > 0 || topology.node(id).alwaysFails,
  );
}
