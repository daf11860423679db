import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { callablesOf } from '../../src/config/step-resolver.js';
import { approvalsOf, isRetired } from '../../src/engine/rules/versions/retirement.js';
import { folderOf } from '../support/files.js';
import { and, boundary, bpmn, calls, form, service, timer, unassigned, user, xor } from '../support/model.js';
import { BOSS, bankFiles, PAY } from '../support/payments.js';
import { spec } from '../support/server.js';

async function approvalsIn(files) {
  const folder = folderOf({ ...bankFiles('http://127.0.0.1:1'), ...files });
  const { operations, processes } = await loadConfig(folder, spec, { env: {} });
  const { graph } = processes.find(({ processCode }) => processCode === 'p');
  return approvalsOf(callablesOf(operations, processes), graph);
}

const retires = async (old, online) =>
  isRetired('p', await approvalsIn(old), new Map([['p', await approvalsIn(online)]]));

function table(stays, retired) {
  test.each(Object.entries(stays))(
    'a version stays open when the online one %s',
    async (_, [old, online]) => {
      expect(await retires(old, online)).toBe(false);
    },
  );
  test.each(Object.entries(retired))(
    'a version is retired when the online one %s',
    async (_, [old, online]) => {
      expect(await retires(old, online)).toBe(true);
    },
  );
}

describe('in YAML', () => {
  const amount = { type: 'number', required: true, max: 1000 };
  const yaml = (steps, parameters = { amount }, code = 'p') => ({
    [`processes/${code}.yaml`]: { code, parameters, steps },
  });
  const calling = (steps, callee) => ({ ...yaml(steps), ...yaml(callee, {}, 'sub') });
  const asking = (more) => ({ id: 'boss', approve: { ...BOSS.approve, ...more } });
  const [READ, TELL, SUB] = [
    { id: 'read', call: 'bank.balance' },
    { id: 'tell', call: 'bank.tell' },
    { id: 'sub', process: 'sub' },
  ];
  const [NO, SECOND] = [
    { id: 'no', fail: { message: 'No' } },
    { ...BOSS, id: 'second' },
  ];
  const above = (limit) => ({ ...BOSS, if: `input.amount > ${limit}` });
  const sorting = (next) => ({
    id: 'sort',
    switch: [{ when: 'input.amount > 500', next }, { next: 'boss' }],
  });
  const agent = (more) => ({
    id: 'buy',
    agent: { model: 'model', prompt: 'Buy it', tools: ['bank.pay'], ...more },
  });
  const beside = (a, b, ...after) => yaml([{ id: 'both', parallel: { a, b } }, ...after]);
  const PLAIN = yaml([BOSS, PAY]);
  table(
    {
      'has no decision': [PLAIN, yaml([PAY])],
      'rewords titles and details': [
        PLAIN,
        yaml([{ ...asking({ title: 'OK?', details: 'See' }), title: 'Boss' }, PAY]),
      ],
      'rewords a parameter': [
        PLAIN,
        yaml([BOSS, PAY], { amount: { ...amount, title: 'Sum', description: 'Net' } }),
      ],
      'writes out defaults': [PLAIN, yaml([{ ...asking({ allowSelf: false }), optional: false }, PAY])],
      'adds an optional parameter for a later step': [
        PLAIN,
        yaml([BOSS, PAY], { amount, memo: { type: 'string' } }),
      ],
      'changes what follows the last decision': [
        yaml([above(100), PAY]),
        yaml([above(100), READ, { ...TELL, if: 'input.amount > 5' }]),
      ],
      'adds branches after the last decision': [
        PLAIN,
        yaml([BOSS, { id: 'both', parallel: { a: [PAY], b: [TELL] } }]),
      ],
      'numbers its flows otherwise': [
        yaml([{ ...READ, next: 'boss', catch: 'tell' }, { ...TELL, next: 'end' }, BOSS, PAY]),
        yaml([{ ...READ, next: 'boss', catch: 'tell' }, TELL, NO, BOSS, PAY]),
      ],
      'changes a process that is called after the last decision': [
        calling([BOSS, SUB], [PAY]),
        calling([BOSS, SUB], [READ, PAY]),
      ],
      'changes what follows the last decision inside a callee': [
        calling([SUB], [BOSS, PAY]),
        calling([SUB], [BOSS, TELL, PAY]),
      ],
      'rewords the prompt of an agent whose calls are approved': [
        yaml([agent({ confirm: ['bank.pay'] })]),
        yaml([agent({ confirm: ['bank.pay'], prompt: 'Please buy it' })]),
      ],
    },
    {
      'adds a second approval': [PLAIN, yaml([BOSS, SECOND, PAY])],
      'names another approver': [PLAIN, yaml([asking({ by: { role: 'finance' } }), PAY])],
      'raises the quorum': [
        yaml([asking({ by: { role: 'finance' } })]),
        yaml([asking({ by: { role: 'finance' }, quorum: 2 })]),
      ],
      'lowers a threshold': [yaml([above(500), PAY]), yaml([above(100), PAY])],
      'narrows a parameter': [PLAIN, yaml([BOSS, PAY], { amount: { ...amount, max: 100 } })],
      'demands a new parameter': [
        PLAIN,
        yaml([BOSS, PAY], { amount, receipt: { type: 'string', required: true } }),
      ],
      'drops allowSelf': [yaml([asking({ allowSelf: true }), PAY]), PLAIN],
      'drops optional': [yaml([{ ...BOSS, optional: true }, PAY]), PLAIN],
      'drops overrules': [yaml([BOSS, { ...SECOND, overrules: true }]), yaml([BOSS, SECOND])],
      'routes a refusal elsewhere': [
        yaml([{ ...BOSS, refused: 'read' }, { ...PAY, next: 'end' }, READ]),
        yaml([{ ...BOSS, refused: 'no' }, { ...PAY, next: 'end' }, NO]),
      ],
      'stops paying further along the route of a refusal': [
        yaml([{ ...BOSS, refused: 'read', next: 'pay' }, READ, { ...PAY, evenIfRefused: true }]),
        yaml([{ ...BOSS, refused: 'read', next: 'pay' }, { ...READ, next: 'end' }, PAY]),
      ],
      'makes a later step depend on the decision': [
        yaml([{ ...BOSS, optional: true, refused: 'read' }, READ, PAY]),
        yaml([{ ...BOSS, optional: true, refused: 'read' }, READ, { ...PAY, if: 'boss.approved' }]),
      ],
      'stops paying for a case that passes the decision by': [
        yaml([sorting('pay'), BOSS, PAY]),
        yaml([sorting('no'), BOSS, { ...PAY, next: 'end' }, NO]),
      ],
      'moves the payment from beside the decision to after it': [
        beside([BOSS], [PAY]),
        beside([BOSS], [READ], PAY),
      ],
      'changes a step before the decision': [
        yaml([READ, BOSS]),
        yaml([{ ...READ, call: 'bank.tell' }, BOSS]),
      ],
      'changes a process that is called before the decision': [
        calling([SUB, BOSS], [READ]),
        calling([SUB, BOSS], [READ, TELL]),
      ],
      'adds an approval inside a callee': [calling([BOSS, SUB], [PAY]), calling([BOSS, SUB], [BOSS, PAY])],
      'has a callee fail where it ended undecided': [
        calling(
          [SUB, PAY],
          [{ id: 'sort', switch: [{ when: 'run.depth > 0', next: 'end' }, { next: 'boss' }] }, BOSS],
        ),
        calling(
          [SUB, PAY],
          [
            { id: 'sort', switch: [{ when: 'run.depth > 0', next: 'no' }, { next: 'boss' }] },
            { ...BOSS, next: 'end' },
            NO,
          ],
        ),
      ],
      "has an agent's calls approved": [yaml([agent()]), yaml([agent({ confirm: ['bank.pay'] })])],
    },
  );
});

describe('in BPMN', () => {
  const CALLS = { pay: 'bank.pay', tell: 'bank.tell', read: 'bank.balance' };
  const KINDS = {
    pay: service,
    tell: service,
    read: service,
    g: xor,
    h: xor,
    fork: and,
    join: and,
    ask: unassigned,
    sub: calls('p'),
  };
  const diagram = (paths, nodes = {}, bind = {}) => {
    const ids = [paths].flat().flatMap((path) => path.split(/ \?.*? > | > /));
    const drawn = (all) => Object.fromEntries(Object.entries(all).filter(([id]) => ids.includes(id)));
    const steps = Object.fromEntries(Object.entries(drawn(CALLS)).map(([id, call]) => [id, { call }]));
    return {
      'processes/p.bpmn': bpmn(paths, { ...drawn(KINDS), ...nodes }),
      'processes/p.bind.yaml': { steps, ...bind },
    };
  };
  const LINE = 'start > mia > pay > end';
  const PLAIN = diagram(LINE);
  const late = (interrupting) => ({ late: boundary('mia', timer('P1D'), interrupting) });
  const verdict = { mia: user('mia', form('id="ok" type="boolean"')) };
  const routed = (yes, no, nodes) =>
    diagram(['start > mia > g', `g ?${yes} > end`, `g ?${no} > end2`], nodes);
  const sorted = (...cases) => diagram(['start > g', ...cases, 'g ?else > mia > pay > end']);
  table(
    {
      'lists its flows in another order': [PLAIN, diagram(['pay > end', 'mia > pay', 'start > mia'])],
      'adds a choice and branches after the last decision': [
        PLAIN,
        diagram([
          'start > mia > g',
          'g ?${amount>5} > fork > pay > join > end',
          'fork > tell > join',
          'g ?else > end',
        ]),
      ],
      'adds a step on the way of an agreement': [
        routed('${approved} > pay', 'else'),
        routed('${approved} > tell > pay', 'else'),
      ],
      'adds a reminder': [PLAIN, diagram([LINE, 'late > read > end2'], late(false))],
      'has only the request, with another form': [
        diagram('start > ask > end'),
        diagram('start > ask > end', {}, { tasks: { ask: { fields: { memo: { type: 'string' } } } } }),
      ],
      'says keepOpen and startable': [PLAIN, diagram(LINE, {}, { keepOpen: [7], startable: true })],
      'is the same, and calls itself': [
        diagram('start > sub > mia > end'),
        diagram('start > sub > mia > end'),
      ],
    },
    {
      'makes a task a decision': [diagram(LINE, {}, { tasks: { mia: { decides: false } } }), PLAIN],
      'drops allowSelf': [diagram(LINE, {}, { allowSelf: true }), PLAIN],
      'drops a timer that passes the decision by': [diagram([LINE, 'late > end2'], late(true)), PLAIN],
      'drops a reminder that pays': [diagram([LINE, 'late > pay'], late(false)), PLAIN],
      'routes a refusal elsewhere': [
        routed('${approved} > pay', 'else > read'),
        routed('${approved} > pay', 'else'),
      ],
      'pays for the other value of a verdict': [
        routed('${ok}', '${!ok} > pay', verdict),
        routed('${ok} > pay', '${!ok}', verdict),
      ],
      'tries its conditions in another order': [
        sorted('g ?${small} > pay', 'g ?${risky} > mia'),
        sorted('g ?${risky} > mia', 'g ?${small} > pay'),
      ],
      'moves the payment from beside the decision to after the join': [
        diagram(['start > fork > mia > join > end', 'fork > pay > join']),
        diagram(['start > fork > mia > join > pay > end', 'fork > read > join']),
      ],
      'drops a parameter that a choice reads': [
        diagram(
          ['start > g', 'g ?${skip} > pay', 'g ?else > mia > pay > end'],
          {},
          { parameters: { skip: { type: 'boolean' } } },
        ),
        diagram(['start > g', 'g ?${skip} > pay', 'g ?else > mia > pay > end'], {}, { parameters: {} }),
      ],
    },
  );
});
