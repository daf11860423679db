import { describe, expect, test } from 'vitest';
import {
  and,
  boundary,
  calls,
  catches,
  each,
  error,
  message,
  race,
  service,
  sub,
  terminate,
  throws,
  timer,
  user,
  xor,
} from '../support/model.js';
import { failure, start } from '../support/run.js';

describe('timers', () => {
  test('a catch waits until it is due, and a second delivery does nothing', async () => {
    const run = await start('start > pause > a > end', { pause: catches(timer('PT2H')) });
    const { ticket } = run.effect('timer');
    expect([run.wait(1).status, run.wait(1).open]).toEqual(['running', ['a']]);
    expect(run.apply({ type: 'timer', ticket }).last.events).toEqual([]);
  });

  test('an interrupting boundary cancels a sub-process with all inside it', async () => {
    const nodes = { box: sub('start2 > a > end2'), late: boundary('box', timer('PT1H')) };
    expect((await start(['start > box > end', 'late > b > end'], nodes)).wait(1).open).toEqual(['b']);
  });

  test('missed cycles fire once, and use up their repeats', async () => {
    const run = await start(['start > a > end', 'tick > nag > end'], {
      tick: boundary('a', timer('R4/PT1H'), false),
    });
    expect(run.wait(3.5).open).toEqual(['a', 'nag']);
    expect(run.wait(0.5).open).toEqual(['a', 'nag', 'nag']);
    expect(run.effect('timer')).toBeUndefined();
  });

  test('a failure after a timer is an incident, which a retry with the variable ends', async () => {
    const paths = ['start > pause > g', 'g ?n>1 > a > end', 'g ?else > end'];
    const run = (await start(paths, { g: xor, pause: catches(timer('PT1H')) })).wait(1);
    expect([run.status, run.incident]).toEqual(['incident', expect.stringContaining('"n"')]);
    expect(failure(() => run.apply({ type: 'retry' }))).toMatch(/^missing_variable/);
    expect(run.apply({ type: 'retry', variables: { n: 2 } }).open).toEqual(['a']);
  });
});

describe('messages', () => {
  const paths = ['start > r', 'r > paid > a > end', 'r > late > b > end'];
  const racing = () =>
    start(
      paths,
      { r: race, paid: catches(message('paid')), late: catches(timer('P1D')) },
      { variables: { n: 1 } },
    );

  test('the first event of a race wins, and the others are forgotten', async () => {
    const run = (await racing()).apply({
      type: 'message',
      name: 'paid',
      userId: 'sam',
      variables: { ref: 7 },
    });
    expect([run.wait(24).open, run.variables.ref]).toEqual([['a'], 7]);
    expect((await racing()).wait(24).open).toEqual(['b']);
  });

  test('one that nothing waits for is rejected, and one cannot change a variable', async () => {
    const run = await racing();
    expect(failure(() => run.apply({ type: 'message', name: 'payd' }))).toMatch(
      /^not_found: .*Did you mean "paid"/,
    );
    expect(failure(() => run.apply({ type: 'message', name: 'paid', variables: { n: 9 } }))).toMatch(
      /^forbidden/,
    );
  });
});

describe('errors and ends', () => {
  test('an error end goes to the boundary with its code, and otherwise fails the run', async () => {
    const box = sub(['start2 > f', 'f > a > oops', 'f > b > end2'], { f: and, oops: throws('E1') });
    const nodes = (code) => ({ box, caught: boundary('box', error(code)) });
    const paths = ['start > box > end', 'caught > fix > end'];
    expect((await start(paths, nodes('E1'))).agree('a').open).toEqual(['fix']);
    expect((await start(paths, nodes())).agree('a').open).toEqual(['fix']);
    expect((await start(paths, nodes('E2'))).agree('a').state.outcome).toMatchObject({
      status: 'failed',
      errorCode: 'E1',
    });
  });

  test('a terminate end closes every task', async () => {
    const run = await start(['start > f', 'f > a > stop', 'f > b > end'], { f: and, stop: terminate });
    expect([run.agree('a').status, run.open]).toEqual(['success', []]);
  });
});

describe('bound steps', () => {
  const bind = {
    steps: { pay: { call: 'erp.pay', with: { id: '= run.appInstanceId' }, output: { paid: '= result.id' } } },
  };

  test('a call is an effect, and its result sets variables', async () => {
    const run = await start('start > pay > end', { pay: service }, { bind });
    const { ticket, input } = run.effect('call');
    expect(input).toEqual({ id: 'app' });
    expect(run.apply({ type: 'result', ticket, result: { id: 9 } }).variables).toEqual({ paid: 9 });
  });

  test('a retry keeps the idempotency key, and the earlier attempt is then stale', async () => {
    const run = await start('start > pay > end', { pay: service }, { bind });
    const first = run.effect('call');
    expect(
      run.apply({ type: 'failure', ticket: first.ticket, code: 'down', message: 'It is down.' }).status,
    ).toBe('incident');
    expect(run.apply({ type: 'retry' }).effect('call').key).toBe(first.key);
    expect(run.apply({ type: 'result', ticket: first.ticket }).status).toBe('running');
  });

  test('an error boundary takes a failed call', async () => {
    const run = await start(
      ['start > pay > end', 'caught > a > end'],
      { pay: service, caught: boundary('pay', error()) },
      { bind },
    );
    expect(
      run.apply({ type: 'failure', ticket: run.effect('call').ticket, code: 'down', message: '' }).open,
    ).toEqual(['a']);
  });
});

describe('call activities', () => {
  const mapped =
    '<extensionElements><c:in source="n" target="m"/><c:out source="out" target="got"/></extensionElements>';
  const calling = () =>
    start('start > kid > a > end', { kid: calls('q', mapped) }, { variables: { n: 1, secret: 2 } });
  const ends = (run, status) =>
    run.apply({
      type: 'child_ended',
      ticket: run.effect('start_child').ticket,
      child: { status, variables: { out: 5, m: 1 } },
    });

  test('only mapped variables go in and come out', async () => {
    const run = await calling();
    expect(run.effect('start_child').variables).toEqual({ m: 1 });
    expect(ends(run, 'success').variables).toEqual({ n: 1, secret: 2, got: 5 });
  });

  test('a child that is refused, fails or is cancelled never passes', async () => {
    expect(ends(await calling(), 'refused').status).toBe('refused');
    expect(ends(await calling(), 'failed').status).toBe('incident');
    expect(ends(await calling(), 'cancelled').status).toBe('incident');
  });
});

describe('multi-instance sub-processes', () => {
  const looping = (options, list = ['x', 'y', 'z']) =>
    start(
      'start > box > pay > end',
      { box: sub('start2 > a > end2', { a: user('${item}') }, each('list', options)) },
      { variables: { list } },
    );

  test('each item has its own element, in parallel or in order', async () => {
    expect((await looping()).open).toEqual(['a:x', 'a:y', 'a:z']);
    expect((await looping({ sequential: true })).agree('a:x').open).toEqual(['a:y']);
    expect((await looping({ sequential: true })).agree('a', 'a', 'a').open).toEqual(['pay']);
  });

  test('a completion condition counts agreed items, and cancels the rest', async () => {
    const two = { until: 'nrOfCompletedInstances >= 2' };
    expect((await looping(two)).agree('a:x', 'a:z').open).toEqual(['pay']);
    expect((await looping(two)).agree('a:x').refuse('a:y').agree('a:z').open).toEqual(['pay']);
    expect((await looping(two)).refuse('a:x').refuse('a:y').status).toBe('refused');
    expect((await looping(two, ['x'])).status).toBe('incident');
  });
});
