import { describe, expect, test } from 'vitest';
import {
  and,
  boundary,
  bpmn,
  calls,
  countersign,
  each,
  graphOf,
  message,
  raw,
  sub,
  timer,
  unassigned,
  user,
  xor,
} from '../support/model.js';
import { failure, Run, start } from '../support/run.js';

const DECIDED = ['g ?approved > pay > end', 'g ?!approved > end'];
const ZEEBE = 'xmlns:z="http://camunda.org/schema/zeebe/1.0"';
const startZeebe = async (paths, nodes, variables) =>
  new Run(await graphOf(bpmn(paths, nodes, 'p', ZEEBE))).apply({ type: 'start', variables });
const ended = (run, child) =>
  run.apply({
    type: 'child_ended',
    ticket: run.effect('start_child').ticket,
    child: { status: 'success', variables: {}, ...child },
  });
const times = (count) =>
  `<multiInstanceLoopCharacteristics><loopCardinality>${count}</loopCardinality></multiInstanceLoopCharacteristics>`;

describe('the starter changes an approved amount only where its approver must be asked again', () => {
  const options = { variables: { amount: 1 }, bind: { assign: { fix: { starter: true } } } };
  const nodes = { g: xor, h: xor };

  test('not at a later step of their own, though a refusal could loop back', async () => {
    const run = await start(
      ['start > m > fix > f > g', 'g ?approved > pay > end', 'g ?!approved > m'],
      nodes,
      options,
    );
    run.agree('m', 'fix').sendBack('f');
    expect(failure(() => run.submit('fix', { amount: 9 }))).toMatch(/^forbidden/);
  });

  test.each([
    ['f', /^forbidden/],
    ['tell > end', /^no error/],
  ])('after a refusal, where the other way leads to %s', async (other, outcome) => {
    const paths = [
      'start > m > f > g',
      'g ?approved > pay > end',
      'g ?!approved > fix > h > m',
      `h > ${other}`,
    ];
    const run = (await start(paths, nodes, options)).agree('m').refuse('f');
    expect(failure(() => run.submit('fix', { amount: 9 }, { nextActivityId: 'm' }))).toMatch(outcome);
  });
});

test('a timeout inside a sub-process or a child run is a refusal at the join', async () => {
  const paths = ['start > f', 'f > s > j', 'f > n > j', 'j > pay > end'];
  const s = sub(['start2 > m > end2', 'late > end2'], { late: boundary('m', timer('PT1H')) });
  expect((await start(paths, { f: and, j: and, s })).agree('n').wait(1).status).toBe('refused');
  const parent = (await start(paths, { f: and, j: and, s: calls('other') })).agree('n');
  expect(ended(parent, { status: 'refused' }).status).toBe('refused');
});

test.each([
  ['a call activity', calls('other', each('none'))],
  ['a sub-process that is counted', sub('start2 > m > end2', {}, times(0))],
  [
    'a task deep in a sub-process',
    sub('start2 > t > end2', { t: sub('start3 > m > end3', { m: user('${item}') }) }, each('none')),
  ],
])('repeating %s no times is an incident', async (_, s) => {
  expect((await start('start > s > pay > end', { s }, { variables: { none: [] } })).status).toBe('incident');
});

test('someone who is listed twice has one vote in a repeated sub-process', async () => {
  const s = sub(
    'start2 > m > end2',
    { m: user('${item}') },
    each('all', { until: 'nrOfCompletedInstances >= 2' }),
  );
  const run = await start('start > s > pay > end', { s }, { variables: { all: ['bob', 'bob', 'leo'] } });
  expect(run.open).toEqual(['m:bob', 'm:leo']);
});

test('a message that interrupts a task does not pass on the approval of the step before', async () => {
  const run = await start(['start > a > m > g', 'recall > g', ...DECIDED], {
    g: xor,
    recall: boundary('m', message('recall')),
  });
  run.agree('a').apply({ type: 'message', name: 'recall', userId: 'sam' });
  expect([run.open, run.state.outcome.decision]).toEqual([[], 'refused']);
});

test('a variable named approved does not stand in for an open task', async () => {
  const nodes = { g: xor, nudge: boundary('m', timer('PT1H'), false) };
  const run = await start(['start > m > g', 'nudge > g', ...DECIDED], nodes, {
    variables: { approved: true },
  });
  expect([run.wait(1).status, run.open]).toEqual(['incident', ['m']]);
});

test('the starter cannot name themselves for a task that might have come first, and did not', async () => {
  const directions = { nextActivityId: 'a', nextPerformers: { m: ['sam'] } };
  const nodes = { g: xor, a: unassigned, m: unassigned };
  await expect(start(['start > g > a > m > z > end', 'g > m'], nodes, directions)).rejects.toMatchObject({
    code: 'forbidden',
  });
});

test('nextPerformers cannot name fewer signers than the model counts', async () => {
  const picking = async (v) =>
    (await start('start > a > v > pay > end', { v: raw('userTask', '', times(3)) })).agreeWith(
      'a',
      {},
      { nextPerformers: { v } },
    );
  expect((await picking(['x'])).status).toBe('incident');
  expect((await picking(['x', 'y', 'z'])).open).toEqual(['v:x', 'v:y', 'v:z']);
});

test('a veto does not wait for an added signer', async () => {
  const v = countersign('all', { until: '!approved || nrOfCompletedInstances >= 2' });
  const run = await start('start > v > pay > end', { v }, { variables: { all: ['x', 'y', 'z'] } });
  expect(run.do('add_signer', 'v:x', { signer: 'w' }).agree('v:x').refuse('v:y').status).toBe('refused');
});

test('a verdict that cannot be routed is refused from the signer who gives it, and not from the last', async () => {
  const paths = ['start > v > g', 'g ?score==3 > pay > end', 'g ?score<3 > end'];
  const run = await start(paths, { v: countersign('all'), g: xor }, { variables: { all: ['x', 'y'] } });
  expect(failure(() => run.agreeWith('v:x', { score: 'high' }))).toMatch(/^invalid_arguments.*not a number/);
  expect(failure(() => run.agreeWith('v:x', { score: 4 }))).toMatch(/^no_route/);
  expect(run.agreeWith('v:x', { score: 3 }).agreeWith('v:y', { score: 3 }).open).toEqual(['pay']);
});

test("what someone supplies unasked in a child run replaces none of its parent's variables", async () => {
  const child = (await start('start > k > end')).agreeWith('k', { amount: 999, note: 'n' });
  expect(child.state.updates.every((write) => write.unasked)).toBe(true);
  const c = raw(
    'callActivity',
    '',
    '<extensionElements><z:calledElement processId="k" propagateAllChildVariables="true"/></extensionElements>',
  );
  const parent = await startZeebe('start > c > pay > end', { c }, { amount: 100 });
  expect(ended(parent, { variables: child.variables, unasked: ['amount', 'note'] }).variables).toEqual({
    amount: 100,
    note: 'n',
  });
});

test('an output that copies the decision routes a refusal', async () => {
  const m = user(
    'm',
    '<extensionElements><z:ioMapping><z:output source="=approved" target="ok"/></z:ioMapping></extensionElements>',
  );
  const run = await startZeebe(['start > m > g', 'g ?=ok > pay > end', 'g ?=not(ok) > fix > end'], {
    m,
    g: xor,
  });
  expect(run.refuse('m').open).toEqual(['fix']);
});

test('a value that was set at the start must still fit the form of a task', async () => {
  const bind = { tasks: { a: { fields: { days: { type: 'integer', required: true, min: 1 } } } } };
  const run = await start('start > a > end', { a: unassigned }, { bind, variables: { days: -3 } });
  expect(failure(() => run.agree('a'))).toMatch(/variables.days must be >= 1/);
  expect(run.submit('a', { days: 3 }).status).toBe('success');
});

test('a task cannot be handed to a misspelt user', async () => {
  const run = await start('start > a > b > end', { b: unassigned });
  const refusal = /^invalid_arguments: .*"fredd" is not a listed user. Did you mean "fred"\?$/;
  expect(failure(() => run.do('delegate', 'a', { to: 'fredd' }))).toMatch(refusal);
  expect(failure(() => run.do('add_signer', 'a', { signer: 'fredd' }))).toMatch(refusal);
  expect(failure(() => run.do('reassign', 'a', { users: ['fredd'], roles: [] }))).toMatch(refusal);
  expect(failure(() => run.agreeWith('a', {}, { nextPerformers: { b: ['fredd'] } }))).toMatch(refusal);
});
