import { SignoffError } from '../../src/base/errors.js';
import { and, bpmn, catches, graphOf, message, service } from '../support/model.js';
import { Run } from '../support/run.js';
import { AMOUNTS } from './conventions.js';
import { randomness } from './random.js';
import { compileYaml } from './to-yaml.js';
import { Violation } from './violation.js';

// Invariant 4 as an approver would put it: the payment is for what I last read. These models show the values in each
// decision's text, and the checks read nothing but that text and the input of the payment.

const APPROVERS = ['x', 'y', 'z'];
const AMOUNT = { amount: { type: 'number' } };
const textOf = ({ amount, note }) => `${amount} for ${note ?? ''}`;

/** Approvers decide side by side, while other branches edit the amount, compute it, or wait for a message. */
async function diagram({ chance }) {
  const approvers = APPROVERS.filter((id) => id === 'x' || chance(0.5));
  const beside = [
    chance(0.8) && 'kim > lee > bo',
    chance(0.3) && 'look',
    chance(0.5) && 'hear',
    ...approvers,
  ].filter(Boolean);
  const has = (id) => beside.some((branch) => branch.startsWith(id));
  const paths = ['start > fork', ...beside.map((branch) => `fork > ${branch} > join`), 'join > pay > end'];
  const nodes = { fork: and, join: and, pay: service, look: service, hear: catches(message('hear')) };
  const chores = { kim: { decides: false }, lee: { decides: false, fields: AMOUNT }, bo: { decides: false } };
  const bind = {
    tasks: {
      ...(has('kim') && structuredClone(chores)),
      ...Object.fromEntries(approvers.map((id) => [id, { details: '{{ amount }} for {{ note }}' }])),
    },
    steps: {
      pay: { call: 'bank.pay', with: { amount: '= amount' } },
      ...(has('look') && { look: { call: 'read', output: { amount: '= result' } } }),
    },
  };
  const drawn = Object.entries(nodes).filter(([id]) => paths.some((path) => path.includes(id)));
  const graph = await graphOf(bpmn(paths, Object.fromEntries(drawn)), bind);
  return { graph, approvers, variables: { amount: 100 }, text: JSON.stringify([paths, bind]) };
}

/**
 * A refusal returns the form to the starter, and an approval may be skipped if it was answered before. Or a refusal leads
 * to the same write as a failure does, which is then not only for refusals.
 */
function workflow({ chance, pick }) {
  const approvers = APPROVERS.filter((id) => id !== 'z' || chance(0.5));
  const mayFail = chance(0.4);
  const pay = (id) => ({ id, call: 'bank.pay', with: { amount: '= form.amount' }, next: 'end' });
  const steps = [
    { id: 'form', ask: { fields: { amount: { type: 'number', required: true } } } },
    { id: 'isNew', set: Object.fromEntries(mayFail ? [] : approvers.map((id) => [id, `= ${id} = null`])) },
    { id: 'round', set: { count: mayFail ? 1 : '= if round = null then 1 else round.count + 1' } },
    ...approvers.map((id) => ({
      id,
      approve: { by: { user: id }, details: '{{ form.amount }} for ' },
      refused: mayFail ? pick(['form', 'instead']) : 'form',
      ...(!mayFail &&
        chance(0.7) && {
          if: pick([
            `${id}.approved != true`,
            `${id} = null`,
            `isNew.${id}`,
            ...(id === 'x' ? ['round.count = 1'] : []),
          ]),
        }),
    })),
    ...(mayFail
      ? [{ id: 'look', call: 'read', catch: 'instead' }, pay('pay'), pay('instead')]
      : [pay('pay')]),
  ];
  const text = JSON.stringify(steps);
  return { graph: compileYaml({ parameters: {}, steps }, () => text), approvers, text };
}

class Reader {
  /** For each approver, the text of their latest answer, if that was an agreement. */
  agreed = new Map();
  texts = new Map();
  isComputed = false;
  isPaid = false;

  constructor({ graph, approvers, variables }, count) {
    Object.assign(this, { approvers, count, run: new Run(graph), log: [] });
    this.give({ type: 'start', variables });
  }

  give(command) {
    const { run } = this;
    try {
      run.apply(command);
    } catch (error) {
      if (!(error instanceof SignoffError)) throw error;
      this.count(error.code);
      return;
    }
    this.log.push(JSON.stringify(command));
    for (const event of run.last.events) this.read(event);
    for (const { operation, input } of run.last.effects)
      if (operation === 'bank.pay') this.checkPayment(input);
  }

  read({ type, task, action, userId }) {
    this.count(type);
    if (type === 'task.created') this.texts.set(task.number, task.details);
    if (type === 'task.updated' && task.decides && task.details !== this.texts.get(task.number))
      throw new Violation(
        4,
        `the open decision ${task.activityId} now reads "${task.details}" under the same id`,
      );
    if (action === 'agreed') this.agreed.set(userId, this.texts.get(task));
    if (action === 'refused' || action === 'withdrawn') this.agreed.delete(userId);
  }

  checkPayment({ amount }) {
    const paid = textOf({ amount, note: this.run.variables.note });
    for (const id of this.approvers) {
      const read = this.agreed.get(id);
      if (read === undefined) throw new Violation(1, `${amount} is paid without the agreement of ${id}`);
      // A computation may change an agreed value.
      if (!this.isComputed && !read.endsWith(paid))
        throw new Violation(4, `"${paid}" is paid, and ${id} had read "${read}"`);
    }
    this.count('paid');
    this.isPaid = true;
  }

  turn({ chance, oneOf, pick }) {
    const { run } = this;
    const task = pick([...run.tasks.values()]);
    const on = (type, more) => this.give({ type, ...run.on(task.activityId, more) });
    const done = pick(run.done.slice(-3));
    const look = run.effects.findLast(({ operation }) => operation === 'read');
    const answer = () => {
      if (task.decides)
        return { decision: chance(0.75) || run.graph.notation === 'bpmn' ? 'agreed' : 'refused' };
      const { amount } = task.fields;
      return { variables: amount && (amount.required || chance(0.6)) ? { amount: pick(AMOUNTS) } : {} };
    };
    const returned = () => {
      this.isComputed ||= run.graph.notation === 'bpmn';
      const outcome = chance(0.7)
        ? { type: 'result', result: pick(AMOUNTS) }
        : { type: 'failure', code: 'connection_failed', message: 'It is down.' };
      this.give({ ...outcome, ticket: look.ticket });
    };
    oneOf(
      [task && 10, () => on('complete', answer())],
      [task && 2, () => on('send_back', chance(0.5) && { target: 'kim' })],
      [done && 1, () => this.give({ type: 'withdraw', task: done.task, actor: { userId: done.userId } })],
      [look && 2, returned],
      [
        1,
        () =>
          this.give({
            type: 'message',
            name: 'hear',
            userId: 'extra',
            variables: chance(0.5) ? { note: 'a' } : {},
          }),
      ],
    );
  }
}

/** Plays one sequence on the model of a seed. `count` is told the name of each thing that happens. */
export async function playReading(seed, count) {
  const random = randomness(seed);
  const model = await random.pick([diagram, workflow])(random);
  const reader = new Reader(model, count);
  try {
    for (let turns = 0; turns < 40 && !reader.isPaid && !reader.run.state.outcome; turns++)
      reader.turn(random);
  } catch (error) {
    throw new Error([`SEED=${seed}: ${error.message}`, model.text, ...reader.log].join('\n'), {
      cause: error,
    });
  }
}
