import type { Machine } from './machine.js';
import { isWorking } from './state.js';

/**
 * An entrypoint's timeout counts work, which is the time in which a call is outstanding. The clock stops while
 * the run waits for a person, a timer, a child or the queue.
 */
export function runWorkClock(machine: Machine): void {
  const { state, context } = machine;
  const limit = machine.topology.graph.steps?.entrypoint?.timeoutMs;
  if (limit === undefined) return;
  const { spentMs = 0, since } = state.work ?? {};
  if (isWorking(state) && since === undefined) {
    const ticket = machine.nextNumber();
    state.work = { spentMs, since: context.now, ticket };
    machine.effects.push({ type: 'timer', ticket, at: context.now + Math.max(0, limit - spentMs) });
  } else if (!isWorking(state) && since !== undefined) {
    state.work = { spentMs: spentMs + context.now - since };
  }
}
