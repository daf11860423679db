import type { Machine } from '../../model/machine.js';
import { canWrite } from '../step-effects.js';

/** Whether the run has been restored, and no administrator has found since that this step had not written. */
export function isRestored({ context, state }: Machine, node: string): boolean {
  const restoredAt = context.restoredAt();
  return restoredAt !== undefined && state.checkedSince?.[node] !== restoredAt;
}

/** The steps of a restored run that may have written after the backup was taken, with no record of it. */
export function writesLostByRestore(machine: Machine): string[] | undefined {
  const { state, context, topology, open } = machine;
  if (state.run.depth > 0 || context.restoredAt() === undefined) return undefined;
  const callsChild = (id: string): boolean =>
    [...open].some(({ node, ticket, calling }) => node === id && ticket && !calling);
  return topology.nodes
    .filter((node) => canWrite(context, node) && (!state.wroteAt?.includes(node.id) || callsChild(node.id)))
    .map(({ id }) => id);
}
