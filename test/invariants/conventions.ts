/** Conventions that random BPMN and YAML models share, so that the oracle can tell which step an effect belongs to. */

/** Above this amount, a choice takes its first branch, and `byAmount` names a different approver. */
export const LIMIT = 100;
export const AMOUNTS = [50, 80, 500, 900];
export const ITEMS = [1, 2];

export const approverFor = (isAboveLimit) => (isAboveLimit ? 'cat' : 'ann');

export const PARAMETERS = {
  amount: { type: 'number', required: true },
  urgent: { type: 'boolean' },
  items: { type: 'any' },
  signers: { type: 'any' },
};

export const FIELDS = { amount: { type: 'number' }, note: { type: 'string' } };

/** Inside a repeated step, a task's title, a call's input and a child's variables hold the item. Elsewhere it is 0. */
export const itemText = (inItem) => (inItem ? '{{ item }}' : '0');

/** A timer's seconds are the number of its block, followed by the item. */
export const duration = (block, item) => `PT${block.number}${item}S`;

export function readDuration(milliseconds) {
  const seconds = milliseconds / 1000;
  return { number: Math.floor(seconds / 10), item: seconds % 10 };
}

export const operationOf = (call) => `${call.writes || call.harmless ? 'post' : 'get'}.${call.id}`;

export const isRead = (operation) => operation.startsWith('get.');

/** The keys among `names` that a block sets. BPMN bind files and YAML use the same names for them. */
export const keysOf = (block, ...names) =>
  Object.fromEntries(names.filter((name) => block[name]).map((name) => [name, block[name]]));

/** Who does a task, as a bind file's `assign` and a YAML `by` both say it. */
export function peopleOf({ by }, amount) {
  if (by.byAmount)
    return { user: `= if ${amount} > ${LIMIT} then "${approverFor(true)}" else "${approverFor(false)}"` };
  return keysOf(by, 'users', 'role', 'manager', 'starter');
}
