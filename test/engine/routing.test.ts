import { expect, test } from 'vitest';
import { and, form, or, unassigned, user, xor } from '../support/model.js';
import { failure, start } from '../support/run.js';

const BY_DAYS = ['start > a > g', 'g ?days<3 > b > end', 'g ?days>=3 and days<30 > c > end'];
const CHOICE = ['start > a > g', 'g > b > end', 'g > c > end'];

test('an exclusive split takes the flow whose condition holds', async () => {
  const run = await start(BY_DAYS, { g: xor });
  expect(run.agreeWith('a', { days: 5 }).open).toEqual(['c']);
  expect(run.agree('c').state.outcome).toEqual({ status: 'success', node: 'end', decision: 'agreed' });
});

test('a condition on an unset variable names it, and the task asks for it', async () => {
  const run = await start(BY_DAYS, { g: xor });
  expect(Object.keys(run.task('a').fields)).toEqual(['days']);
  expect(failure(() => run.agree('a'))).toMatch(/^missing_variable: .*"days"/);
});

test('when no condition holds, the error shows the values and the conditions', async () => {
  const run = await start(BY_DAYS, { g: xor });
  expect(failure(() => run.agreeWith('a', { days: 40 }))).toMatch(/^no_route: .*days is 40.*days<3/);
});

test('a default flow is taken only when no condition holds', async () => {
  const paths = ['start > g', 'g ?else > b > end', 'g ?n>1 > c > end'];
  expect((await start(paths, { g: xor }, { variables: { n: 2 } })).open).toEqual(['c']);
  expect((await start(paths, { g: xor }, { variables: { n: 1 } })).open).toEqual(['b']);
});

test('unconditioned flows are a choice for the person', async () => {
  const run = await start(CHOICE, { g: xor });
  expect(failure(() => run.agree('a'))).toMatch(/^route_required: .*"b", "c"/);
  expect(failure(() => run.agreeWith('a', {}, { nextActivityId: 'end' }))).toMatch(/^invalid_arguments/);
  expect(run.agreeWith('a', {}, { nextActivityId: 'c' }).open).toEqual(['c']);
});

test('nextActivityId never overrides a condition', async () => {
  const run = await start(BY_DAYS, { g: xor });
  expect(failure(() => run.agreeWith('a', { days: 9 }, { nextActivityId: 'b' }))).toMatch(/cannot override/);
  expect(run.agreeWith('a', { days: 9 }, { nextActivityId: 'c' }).open).toEqual(['c']);
});

test('a parallel join waits for every branch, and fires once', async () => {
  const run = await start(['start > f', 'f > a > j', 'f > b > j', 'j > c > end'], { f: and, j: and });
  expect(run.agree('a').open).toEqual(['b']);
  expect(run.agree('b').open).toEqual(['c']);
});

test('an inclusive join waits for the branches that were taken, and no others', async () => {
  const paths = ['start > f', 'f ?n>0 > a > j', 'f ?n>1 > b > j', 'f ?n>2 > c > j', 'j > d > end'];
  const run = await start(paths, { f: or, j: or }, { variables: { n: 2 } });
  expect(run.agree('a').open).toEqual(['b']);
  expect(run.agree('b').open).toEqual(['d']);
});

test('nested inclusive joins in a loop do not wait for the next pass', async () => {
  const inner = ['f > f2', 'f2 > a > j2', 'f2 ?false > b > j2', 'j2 > c > j'];
  const paths = ['start > m > f', ...inner, 'f > d > j', 'j > g', 'g ?approved > end', 'g ?else > m'];
  const run = await start(paths, { m: xor, f: or, f2: or, j2: or, j: or, g: xor });
  expect(run.agree('d', 'a').open).toEqual(['c']);
});

test('a task with several flows splits, by their conditions', async () => {
  const run = await start(['start > a', 'a > b > end', 'a ?n>1 > c > end', 'a ?n>5 > d > end']);
  expect(run.agreeWith('a', { n: 2 }).open).toEqual(['b', 'c']);
});

test('a join that no branch can complete is an incident, not a silent stop', async () => {
  const run = await start(['start > g', 'g ?true > a > j', 'g ?false > b > j', 'j > end'], {
    g: xor,
    j: and,
  });
  expect(run.agree('a').incident).toMatch(/"j" waits for a branch/);
});

test('a loop with no step in it is stopped by the limit', async () => {
  const run = await start(['start > a > g > h', 'h ?true > g', 'h ?else > end'], { g: xor, h: xor });
  expect(failure(() => run.agree('a'))).toMatch(/limits.nodesPerCommand/);
});

test('next steps are those that the variables lead to, or else all with their conditions', async () => {
  const run = await start(BY_DAYS, { g: xor });
  const b = { activityId: 'b', activityName: 'b', condition: 'days<3', performers: ['b'] };
  expect(run.next('a', { variables: { days: 1 } })).toEqual([b]);
  expect(run.next('a').map((step) => step.condition)).toEqual(['days<3', 'days>=3 and days<30']);
  expect(run.next('a', { decision: 'refused' })).toEqual([]);
});

test('nextPerformers fills a step that names nobody, and no other', async () => {
  const run = await start('start > a > b > c > end', { b: unassigned });
  run.agreeWith('a', {}, { nextPerformers: { b: ['bo'], c: ['mallory'] } });
  expect(run.last.warnings).toEqual([expect.stringContaining('nextPerformers.c was not used')]);
  expect(run.open).toEqual(['b:bo']);
  expect(run.agree('b').open).toEqual(['c']);
});

test('a form converts, checks and demands its fields', async () => {
  const run = await start('start > a > end', { a: user('a', form('id="n" type="long" required="true"')) });
  expect(failure(() => run.agree('a'))).toMatch(/requires "n"/);
  expect(failure(() => run.agreeWith('a', { n: 'many' }))).toMatch(/variables.n must be an integer/);
  expect(run.agreeWith('a', { n: '4' }).variables).toEqual({ n: 4 });
});
