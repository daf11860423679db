import { holdersOf, isActive, isUnassigned, STARTER, UNLISTED } from './staff.js';
import { Violation } from './violation.js';

const isAdded = (fact, { users }) => fact.added.includes(String(users));

const allowsStarter = (model, task) => task.allowSelf || model.allowSelf || task.by.starter;

/** A task that decides nothing can be refused if it is the starter's, or if a route may read its answer. */
function mayBeRefused(model, fact, task) {
  const { block } = fact;
  if (fact.decides || block.duty === 'own' || block.optional || isAdded(fact, task)) return true;
  const isRouted = ({ exits }) => exits.some(({ on }) => on === 'refusal');
  return [...model.blocks.values()].some((outer) => isRouted(outer) && outer.precedes.has(block));
}

/** Invariant 3, for one `task.acted` event. `task` is the task as it was open, and `fact` its step. */
export function checkAction({ model, staff }, command, { action, userId, to }, task, fact) {
  const { block } = fact;
  const fail = (what) => {
    throw new Violation(3, `${userId} ${action} at ${block.id}, ${what}`);
  };
  if (userId !== command.actor.userId) fail('and did not give the command');
  if (!isActive(staff, userId)) fail('and is inactive');
  if (['delegated', 'signer_added', 'reassigned'].includes(action) && to.includes(UNLISTED))
    fail('to an id that is not listed');
  if (action === 'reassigned' || action === 'withdrawn') return;
  if (!isUnassigned(task) && !holdersOf(staff, task).includes(userId)) fail('and does not hold the task');
  if (isUnassigned(task) && !command.actor.actsAsOthers) fail('which is unassigned');

  const verdict = command.variables?.[block.verdict];
  const saidYes = block.verdict
    ? verdict === true && command.decision !== 'refused'
    : command.decision === 'agreed';
  const saidNo =
    command.decision === 'refused' ||
    command.variables?.approved === false ||
    (block.verdict && verdict !== true);
  if (action === 'refused' && !saidNo) fail('and did not say so');
  if (action === 'refused' && !mayBeRefused(model, fact, task)) fail('which cannot be refused');
  if (action === 'submitted' && fact.decides) fail('which is a decision');
  if (action !== 'agreed') return;
  if (!fact.decides) fail('which decides nothing');
  if (!saidYes || command.variables?.approved === false) fail('and did not say so');
  if (userId === STARTER && !allowsStarter(model, block)) fail('and is the starter');
  if (fact.votes.some((vote) => vote.userId === userId)) fail('and has voted there already');
}

/**
 * How many must agree, how many have, and how many have not voted, without added signers. `open` has the step's
 * open tasks.
 */
function countOf(model, fact, open) {
  const { by, quorum, sequential } = fact.block;
  const votes = fact.votes.filter((vote) => !vote.isAdded);
  const named =
    sequential &&
    by.users.filter((id) => id !== STARTER || !fact.decides || allowsStarter(model, fact.block));
  const total = named ? named.length : votes.length + open.filter((task) => !isAdded(fact, task)).length;
  const agreed = votes.filter(({ action }) => action !== 'refused').length;
  return { needed: quorum === 'all' ? total : (quorum ?? 1), agreed, undecided: total - votes.length };
}

/** `agreed` or `refused` once the votes have decided a step. */
export function outcomeOf(model, fact, open) {
  if (fact.votes.some((vote) => vote.isAdded && vote.action === 'refused')) return 'refused';
  const { needed, agreed, undecided } = countOf(model, fact, open);
  if (agreed + undecided < needed) return 'refused';
  const awaitsAdded = fact.added.some((id) => !fact.votes.some(({ userId }) => userId === id));
  return agreed >= needed && !awaitsAdded ? 'agreed' : undefined;
}

/** Whether the active people can pass a step. Signers whose turn has not come are assumed to be active. */
export function canBePassed({ model, staff }, fact, open) {
  const held = open.filter((task) => holdersOf(staff, task).length > 0);
  if (held.length === 0 || open.some((task) => isAdded(fact, task) && !held.includes(task))) return false;
  const { needed, agreed, undecided } = countOf(model, fact, open);
  return agreed + undecided - (open.length - held.length) >= needed;
}

/** Whether a step has any reason to be an incident, even if it could still be passed. */
export function mayLackPeople({ staff }, fact, open) {
  const holders = open.map((task) => holdersOf(staff, task));
  const isAway = (id) => !isActive(staff, id);
  return (
    holders.some((ids) => ids.length === 0) ||
    new Set(holders.flat()).size < open.length ||
    (fact.block.sequential &&
      (fact.wasHandedOver ? staff.map(({ id }) => id) : fact.block.by.users).some(isAway))
  );
}
