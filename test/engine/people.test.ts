import { describe, expect, test } from 'vitest';
import { People } from '../../src/base/people.js';
import { and, countersign, form, raw, role, unassigned, user, xor } from '../support/model.js';
import { failure, STAFF, start } from '../support/run.js';

const voting = (options, who = ['x', 'y', 'z']) =>
  start('start > vote > pay > end', { vote: countersign('who', options) }, { variables: { who } });
const TWO = { until: 'nrOfCompletedInstances >= 2' };

describe('who acts', () => {
  test('users are matched exactly', async () => {
    const run = await start('start > a > end', { a: user('ann') });
    for (const other of ['an', 'Ann', 'anna'])
      expect(failure(() => run.agree(`a:${other}`))).toMatch(/^not_assignee/);
  });

  test('a role means its members at the time of acting', async () => {
    const run = await start('start > a > end', { a: role('finance') });
    expect(failure(() => run.agree('a:gone'))).toMatch(/inactive/);
    run.context.people = new People([{ id: 'newcomer', roles: ['finance'], active: true }]);
    expect(failure(() => run.agree('a:fay'))).toMatch(/^not_assignee/);
    expect(run.agree('a:newcomer').status).toBe('success');
  });

  test('a first task that names nobody is the starter’s, and a later one needs a key that acts as others', async () => {
    const run = await start('start > a > b > end', { a: unassigned, b: unassigned });
    expect(run.open).toEqual(['a:sam']);
    run.agree('a');
    expect(failure(() => run.do('complete', 'b', { actor: { userId: 'kim' } }))).toMatch(
      /^not_assignee: .*unassigned/,
    );
    expect(run.agree('b:kim').status).toBe('success');
  });

  test('the starter cannot approve their own request by role, delegation, add_signer or nextPerformers', async () => {
    const run = await start('start > s > a > b > end', { s: unassigned, a: role('finance'), b: unassigned });
    expect(failure(() => run.submit('s', {}, { nextPerformers: { b: ['sam'] } }))).toMatch(/^forbidden/);
    run.agree('s');
    expect(failure(() => run.agree('a:sam'))).toMatch(/^not_assignee: .*own request/);
    expect(failure(() => run.do('delegate', 'a:fay', { to: 'sam' }))).toMatch(/^forbidden/);
    expect(failure(() => run.do('add_signer', 'a:fay', { signer: 'sam' }))).toMatch(/^forbidden/);
  });

  test('the starter is barred from a first task that is itself the approval, unless it has allowSelf', async () => {
    const run = await start('start > a > end', { a: role('finance') });
    expect(failure(() => run.agree('a:sam'))).toMatch(/own request/);
    const allowed = await start(
      'start > a > end',
      { a: role('finance') },
      { bind: { assign: { a: { allowSelf: true } } } },
    );
    expect(allowed.agree('a:sam').status).toBe('success');
  });

  test('a manager step goes to the starter’s manager, and is an incident when there is none', async () => {
    const bind = { assign: { a: { manager: true } } };
    expect((await start('start > a > end', {}, { bind })).open).toEqual(['a:mia']);
    const run = await start('start > a > end', {}, { bind, facts: { startedBy: 'fay' } });
    expect([run.status, run.incident]).toEqual(['incident', expect.stringContaining('"fay" has no manager')]);
    run.context.people = new People([{ ...STAFF[1], manager: 'max' }]);
    expect([run.apply({ type: 'retry' }).open, run.status]).toEqual([['a:max'], 'waiting_for_input']);
  });

  test('a role with no member is an incident that reassigning ends', async () => {
    const run = await start('start > a > end', { a: role('legal') });
    expect(run.incident).toMatch(/nobody in the role "legal"/);
    expect(run.do('reassign', 'a', { users: ['lee'], roles: [] }).status).toBe('waiting_for_input');
  });

  test('only someone who holds a task can delegate it, and they then no longer hold it', async () => {
    const run = await start('start > a > end');
    expect(failure(() => run.do('delegate', 'a:other', { to: 'kim' }))).toMatch(/^not_assignee/);
    const old = run.on('a');
    expect(run.do('delegate', 'a', { to: 'kim' }).open).toEqual(['a:kim']);
    expect(failure(() => run.apply({ type: 'complete', ...old }))).toMatch(/^task_closed/);
  });
});

describe('what may change', () => {
  const amount = { variables: { amount: 100 } };
  const own = { ...amount, bind: { assign: { s: { starter: true } } } };

  test('an approver cannot change the amount, but may repeat it or set something new', async () => {
    const run = await start('start > a > b > end', {}, amount);
    expect(failure(() => run.agreeWith('a', { amount: 900 }))).toMatch(/^forbidden: .*amount is 100/);
    expect(run.agreeWith('a', { amount: 100, note: 'ok' }).variables).toEqual({ amount: 100, note: 'ok' });
  });

  test('a form makes a variable writable, unless it says otherwise', async () => {
    const nodes = {
      a: user('a', form('id="amount" type="long"')),
      b: user('b', form('id="amount" type="long" writable="false"')),
    };
    const run = (await start('start > a > b > end', nodes, amount)).agreeWith('a', { amount: 90 });
    expect(failure(() => run.agreeWith('b', { amount: 900 }))).toMatch(/^forbidden/);
  });

  test('the starter cannot raise the amount at a later step, or while an approval stands', async () => {
    const later = (await start('start > a > s > pay > end', {}, own)).agree('a');
    expect(failure(() => later.submit('s', { amount: 900 }))).toMatch(/^forbidden/);
    expect(failure(() => later.agree('s').sendBack('pay').submit('s', { amount: 900 }))).toMatch(
      /^forbidden/,
    );
    const paths = ['start > f', 'f > s > a > j', 'f > b > j', 'j > end'];
    const beside = (await start(paths, { f: and, j: and }, own)).agree('s', 'b').sendBack('a');
    expect(failure(() => beside.submit('s', { amount: 900 }))).toMatch(/^forbidden/);
  });

  test('the starter may change it when a refusal loops back through every approval', async () => {
    const paths = ['start > a > b > g', 'g ?approved > end', 'g ?else > revise > a'];
    const run = (await start(paths, { g: xor, revise: user('sam') }, amount)).agree('a').refuse('b');
    expect(run.submit('revise', { amount: 50 }).variables).toEqual({ amount: 50 });
  });

  test('nobody sets the initiator variable', async () => {
    const nodes = { start: raw('startEvent', 'c:initiator="who"'), a: user('${who}') };
    await expect(start('start > a > end', nodes, { variables: { who: 'ceo' } })).rejects.toMatchObject({
      code: 'forbidden',
    });
    expect((await start('start > a > end', nodes)).open).toEqual(['a:sam']);
  });
});

describe('countersign', () => {
  test('agree, refuse, agree passes 2 of 3', async () => {
    expect((await voting(TWO)).agree('vote:x').refuse('vote:y').agree('vote:z').open).toEqual(['pay']);
  });

  test('is decided as soon as the outcome is certain, either way', async () => {
    expect((await voting(TWO)).agree('vote:x', 'vote:y').open).toEqual(['pay']);
    expect((await voting(TWO)).refuse('vote:x').refuse('vote:y').status).toBe('refused');
  });

  test('one refusal decides a step that all must sign', async () => {
    const run = (await voting()).agree('vote:x').refuse('vote:y');
    expect([run.status, run.open]).toEqual(['refused', []]);
  });

  test('a share counts agreed votes only', async () => {
    const run = await voting({ until: 'nrOfCompletedInstances/nrOfInstances >= 0.5' }, ['w', 'x', 'y', 'z']);
    expect(run.refuse('vote:w').refuse('vote:x').agree('vote:y').open).toEqual(['vote:z']);
  });

  test('a condition that a refusal makes true is a veto', async () => {
    const run = await voting({ until: '!approved || nrOfCompletedInstances == nrOfInstances' });
    expect(run.agree('vote:x').refuse('vote:y').status).toBe('refused');
  });

  test('a sequential one opens one task at a time', async () => {
    const run = await voting({ sequential: true });
    expect([run.open, run.agree('vote:x').open]).toEqual([['vote:x'], ['vote:y']]);
  });

  test('demands an explicit decision', async () => {
    const run = await voting();
    expect(failure(() => run.submit('vote:x', {}))).toMatch(/^invalid_arguments: .*Set approvalStatus/);
  });

  test('zero signers, or a quorum out of reach, is an incident and never a pass', async () => {
    const run = await voting({}, []);
    expect([run.status, run.open]).toEqual(['incident', []]);
    expect(run.apply({ type: 'retry', variables: { who: ['x'] } }).open).toEqual(['vote:x']);
    expect((await voting(TWO, ['x', 'x'])).incident).toMatch(/quorum is out of reach with 1/);
  });

  test('one person has one vote, also through delegation or a shared role', async () => {
    const run = (await voting()).agree('vote:x');
    expect(failure(() => run.do('delegate', 'vote:y', { to: 'x' }))).toMatch(/one vote/);
    const twice =
      '<multiInstanceLoopCharacteristics><loopCardinality>2</loopCardinality></multiInstanceLoopCharacteristics>';
    const shared = (await start('start > vote > end', { vote: role('finance', twice) })).agree('vote:fay');
    expect(failure(() => shared.agree('vote:fay'))).toMatch(/one vote/);
    expect(shared.agree('vote:fred').status).toBe('success');
  });

  test('a quorum on a role asks its active members, except the starter', async () => {
    const run = await start(
      'start > a > end',
      {},
      { bind: { assign: { a: { role: 'finance', quorum: 'all' } } } },
    );
    expect(run.open).toEqual(['a:fay', 'a:fred']);
  });

  test('an added signer must agree too, and does not count toward the quorum', async () => {
    const added = async () => (await voting(TWO)).do('add_signer', 'vote:x', { signer: 'extra' });
    expect((await added()).agree('vote:x', 'vote:extra').open).toEqual(['vote:y', 'vote:z']);
    expect((await added()).agree('vote:x', 'vote:y').open).toContain('vote:extra');
    expect((await added()).agree('vote:x', 'vote:y', 'vote:extra').open).toEqual(['pay']);
    expect((await added()).agree('vote:x', 'vote:y').refuse('vote:extra').status).toBe('refused');
  });

  test('signers must be a list, and the task before asks for one', async () => {
    const run = await start('start > a > vote > end', { vote: countersign('who') });
    expect(run.task('a').fields.who.description).toMatch(/as a list/);
    expect(failure(() => run.agreeWith('a', { who: 2 }))).toMatch(/must be a list, not 2/);
  });

  test('too many signers is an error that names the limit', async () => {
    const many = Array.from({ length: 1001 }, (_, index) => `u${index}`);
    await expect(voting({}, many)).rejects.toThrow(/limits.itemsPerStep/);
  });
});
