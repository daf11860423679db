// The least that a durable approval can cost: no key, no engine, no tasks and no audit.
import { hostApprovals } from './approvals.mjs';

const STEPS = process.env.STEPS.split(',');

await hostApprovals({
  start: (variables) => ({ state: { variables, comments: [] }, open: STEPS[0] }),
  advance(state, _, comment) {
    state.comments.push(comment);
    return { state, open: STEPS[state.comments.length] };
  },
});
