import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { findingsOf } from '../../src/engine/rules/deploy-checks.js';
import { AMOUNT, filesWith, PAY } from '../support/company.js';
import { folderOf } from '../support/files.js';
import {
  and,
  boundary,
  bpmn,
  form,
  graphOf,
  role,
  service,
  timer,
  unassigned,
  user,
  xor,
} from '../support/model.js';
import { approve } from '../support/projects.js';
import { spec } from '../support/server.js';

const review = approve('review', { by: { role: 'finance' } });
const note = { id: 'note', ask: { title: 'Refused' } };
const falling = (pay) => [{ ...review, refused: 'note', next: 'pay' }, note, { ...PAY, ...pay }];
const letter = (more) => ({ ...PAY, id: 'letter', ...more });

async function errorsOf(steps, more) {
  const files = filesWith(
    { url: 'http://127.0.0.1:1' },
    { 'processes/p.yaml': { code: 'p', parameters: AMOUNT, steps }, ...more },
  );
  const { problems = [] } = await loadConfig(folderOf(files), spec, { env: {} }).catch((error) => error);
  return problems.map(({ message }) => message.match(/^The step "(\w+)" can be reached/)?.[1] ?? message);
}

test.each([
  ['a notice that falls through', falling(), ['pay']],
  ['a condition on something else', falling({ if: 'input.amount > 5' }), ['pay']],
  ['a condition that either can meet', falling({ if: 'review.approved or input.amount < 5' }), ['pay']],
  ['a timeout that is caught into it', [{ ...review, timeout: 'P1D', catch: 'pay' }, PAY], ['pay']],
  [
    'a later approval',
    [{ ...review, refused: 'note', next: 'b' }, note, approve('b', { by: { user: 'mia' } })],
    ['b'],
  ],
  ["an appeal that is the starter's", [{ ...review, refused: 'b', next: 'pay' }, approve('b'), PAY], ['pay']],
  [
    'an appeal against an overruling step, which is refused',
    [
      { ...review, refused: 'b', next: 'end' },
      { ...approve('b', { by: { user: 'mia' } }), overrules: true, refused: 'c', next: 'end' },
      { ...approve('c', { by: { user: 'fay' } }), refused: 'pay' },
      PAY,
    ],
    ['pay'],
  ],
  ['next: end', [{ ...review, refused: 'note', next: 'pay' }, { ...note, next: 'end' }, PAY], []],
  ['a condition on the decision', falling({ if: 'review.approved and input.amount > 5' }), []],
  ['a condition on the refusal', falling({ if: 'not(review.approved)' }), []],
  ['evenIfRefused', falling({ evenIfRefused: true }), []],
  ['harmless', falling({ harmless: true }), []],
  ['optional', [{ ...review, optional: true, refused: 'note', next: 'pay' }, note, PAY], []],
  [
    'a write that only the refusal leads to',
    [{ ...review, refused: 'letter' }, { ...PAY, next: 'end' }, letter()],
    [],
  ],
  ['a loop back to the step', [note, { ...review, refused: 'note' }, PAY], []],
  ['an appeal', [{ ...review, refused: 'b', next: 'pay' }, approve('b', { by: { user: 'mia' } }), PAY], []],
  [
    'an appeal that says so',
    [
      { ...review, refused: 'note', next: 'b' },
      note,
      { ...approve('b', { by: { user: 'mia' } }), overrules: ['review'] },
      PAY,
    ],
    [],
  ],
  [
    'a switch on the decision',
    [
      { ...review, refused: 'route' },
      { id: 'route', switch: [{ when: 'review.approved = true', next: 'pay' }, { next: 'letter' }] },
      { ...PAY, next: 'end' },
      letter(),
    ],
    [],
  ],
  [
    'a parallel step whose refusal has its own way',
    [
      {
        id: 'both',
        parallel: { a: [review], b: [approve('b', { by: { user: 'mia' } })] },
        refused: 'letter',
      },
      { ...PAY, next: 'end' },
      letter(),
    ],
    [],
  ],
])('check, of YAML with %s', async (_, steps, errors) => {
  expect(await errorsOf(steps)).toEqual(errors);
});

test('a call of a process is guarded only if that can write', async () => {
  const steps = [
    { ...review, refused: 'note', next: 'c' },
    note,
    { id: 'c', process: 'c', with: { amount: 1 } },
  ];
  const callee = (step) => ({ 'processes/c.yaml': { code: 'c', parameters: AMOUNT, steps: [step] } });
  expect([await errorsOf(steps, callee(PAY)), await errorsOf(steps, callee(note))]).toEqual([['c'], []]);
});

const OK = form('id="ok" type="boolean"');
const writes = { pay: service, letter: service };
const steps = { pay: { call: 'bank.pay' }, letter: { call: 'mail.send' } };
const TWO_WAYS = (condition) => [`g ?${condition} > pay > end`, 'g ?else > letter > end'];

test.each([
  ['a gateway on the decision', ['start > a > g', ...TWO_WAYS('approved')], {}, {}, []],
  [
    'a gateway after a join',
    ['start > f', 'f > a > j', 'f > b > j', 'j > g', ...TWO_WAYS('approved')],
    { f: and, j: and },
    {},
    [],
  ],
  [
    'a default flow that both take',
    ['start > a > g', ...TWO_WAYS('approved && n>5')],
    {},
    { parameters: { n: { type: 'number' } } },
    [/^letter! /],
  ],
  [
    'a way that the person chooses',
    ['start > a > g', 'g > pay > end', 'g > letter > end'],
    {},
    {},
    [/^pay! /, /^letter! /],
  ],
  [
    'a verdict that shows no "no"',
    ['start > a > g', ...TWO_WAYS('ok')],
    { a: user('a', OK) },
    {},
    [/^a: .*tasks\.a\.refusedWhen/],
  ],
  [
    'a boolean field that leads to the same call either way',
    ['start > a > g', ...TWO_WAYS('ok')],
    { a: user('a', OK) },
    { steps: { pay: steps.pay, letter: steps.pay } },
    [/^letter! .*refusedWhen/, /^a: /],
  ],
  [
    'refusedWhen',
    ['start > a > g', ...TWO_WAYS('ok')],
    { a: user('a', OK) },
    { tasks: { a: { refusedWhen: 'not(ok)' } } },
    [],
  ],
  [
    'a variable that a start could set',
    ['start > a > g', ...TWO_WAYS('n>5')],
    {},
    {},
    [/^g: routes on "n" after a decision/],
  ],
  [
    'a timer to a task that may be an appeal',
    ['start > a > pay > letter > g > end', 'late > boss > end2'],
    { late: boundary('a', timer('P1D')) },
    {},
    [/^a: .*tasks\.boss\.overrules/],
  ],
  [
    'a task that a refusal reaches too',
    ['start > a > pay > letter > g > ship > end'],
    {},
    { refused: { a: 'ship' } },
    [/^ship: can open while/],
  ],
  [
    'a first task with a role',
    ['start > a > b > pay > letter > g > end'],
    { a: role('staff') },
    {},
    [/^a: .*starter: true.*decides: false/],
  ],
  [
    'a first task for nobody that is no request',
    ['start > a > pay > letter > g > end'],
    { a: unassigned },
    {},
    [/^a: names nobody/],
  ],
])('deploying a diagram with %s', async (_, paths, nodes, bind, expected) => {
  const graph = await graphOf(bpmn(paths, { g: xor, ...writes, ...nodes }), { steps, ...bind });
  const findings = findingsOf({ isRead: () => false, calleeOf: () => undefined }, graph);
  expect(findings.map(({ node, isError, message }) => `${node}${isError ? '!' : ':'} ${message}`)).toEqual(
    expected.map((pattern) => expect.stringMatching(pattern)),
  );
});
