import { boundary, bpmn, calls, catches, raw, timer, xor } from './model.js';
import { approve, ask, PEOPLE, project } from './projects.js';

const amount = { type: 'number' };
const review = raw('userTask', 'c:assignee="mia" name="Manager review"');
const boss = approve('boss', { by: { user: 'mia' } });

/** A config folder with each kind of task and of refusal. Sam starts its runs, and Mia decides first. */
export const DECISIONS = {
  'people.yaml': PEOPLE,
  // Sam requests, Mia and Fay may each correct the amount, and Eve ships.
  'processes/order.bpmn': bpmn('start > sam > review > fay > eve > end', { review }, 'order'),
  'processes/order.bind.yaml': {
    tasks: {
      review: { title: 'Pay {{ amount }}?', fields: { amount } },
      fay: { fields: { amount } },
      eve: { decides: false },
    },
  },
  // Eve is told of a refusal, and the run then reaches an end of its own.
  'processes/told.bpmn': bpmn(
    ['start > review > g ?approved > end', 'g ?else > eve > endTold'],
    { review, g: xor },
    'told',
  ),
  'processes/cooling.bpmn': bpmn(
    ['start > review > g ?approved > end', 'g ?else > pause > endPause'],
    { review, g: xor, pause: catches(timer('P1D')) },
    'cooling',
  ),
  'processes/outer.bpmn': bpmn('start > inner > end', { inner: calls('told') }, 'outer'),
  'processes/late.bpmn': bpmn(
    ['start > review > end', 'overdue > endLate'],
    { review, overdue: boundary('review', timer('PT0S')) },
    'late',
  ),
  'processes/verdict.bpmn': bpmn(
    ['start > sam > review > g ?ok > end', 'g ?else > sam'],
    { review, g: xor },
    'verdict',
  ),
  'processes/verdict.bind.yaml': {
    tasks: { review: { fields: { ok: { type: 'boolean', default: true } } } },
  },
  'processes/graded.bpmn': bpmn(
    ['start > sam > review > g ?grade="pass" > end', 'g ?else > sam'],
    { review, g: xor },
    'graded',
  ),
  'processes/graded.bind.yaml': {
    tasks: { review: { fields: { grade: { type: 'string', options: ['pass', 'redo'], default: 'pass' } } } },
  },
  // A large amount goes to Fay first.
  'processes/tiered.bpmn': bpmn(
    ['start > g ?amount>100 > fay > review > end', 'g ?else > review'],
    { review, g: xor },
    'tiered',
  ),
  'processes/tiered.bind.yaml': { parameters: { amount }, tasks: { review: { fields: { amount } } } },
  'projects/a.yaml': project('a', [
    { id: 'plain', steps: [boss] },
    {
      id: 'strict',
      steps: [
        { ...boss, refused: 'stop', next: 'end' },
        { id: 'stop', fail: { message: 'Over the budget.' } },
      ],
    },
    { id: 'hasty', steps: [{ id: 'inner', process: 'late' }] },
    { id: 'asking', steps: [ask('why')] },
  ]),
};
