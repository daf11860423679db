import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PACKAGED_CONFIG } from '../../src/config/load.js';
import { openSteps } from '../support/api.js';
import { connect, TRANSPORTS } from '../support/clients.js';
import { CORPUS, corpusPath } from '../support/corpus.js';
import { bpmn, xor } from '../support/model.js';
import { serve } from '../support/server.js';

const { api } = await serve(PACKAGED_CONFIG);
await api.deploy(bpmn(['start > a > g', 'g > b > end', 'g > c > end'], { g: xor }, 'free'));
await api.deploy(bpmn(['start > a > g', 'g ?n>1 > b > end', 'g ?n<0 > c > end'], { g: xor }, 'gated'));

describe.each(TRANSPORTS)('over %s', async (way) => {
  const { call } = await connect(way, api);
  const code = async (name, args) => (await call(name, args)).error?.code;
  const start = (processCode, more) =>
    call('start_process', { processCode, userId: 'alice', appInstanceId: randomUUID(), ...more });
  const on = (run, userId, more) => ({ taskId: run.openTasks[0].taskId, userId, ...more });
  const agreeing = (run, userId, more) => on(run, userId, { approvalStatus: 'agreed', ...more });
  const submitted = async (days) =>
    call('run_process', on(await start('leave'), 'alice', { variables: { days } }));

  test('a leave request is submitted, withdrawn, sent back, rejected, approved and traced', async () => {
    expect((await call('list_processes')).data).toContainEqual(
      expect.objectContaining({ processCode: 'leave', version: 1 }),
    );
    const started = await start('leave');
    const { appInstanceId, processInstanceId } = started;
    expect(started).toMatchObject({
      Status: 1,
      ProcessInstanceIdStarted: processInstanceId,
      status: 'waiting_for_input',
    });
    expect((await call('get_next_steps', on(started, 'alice'))).data).toEqual([
      { activityId: 'managerReview', activityName: 'Manager review', performers: ['bob'] },
    ]);

    let run = await call('run_process', on(started, 'alice', { variables: { days: 3 } }));
    expect((await call('get_running_tasks', { userId: 'bob' })).data).toContainEqual(run.openTasks[0]);
    run = await call('withdraw_process', on(started, 'alice'));
    run = await call('run_process', on(run, 'alice', { variables: { days: 9 } }));
    run = await call('run_process', on(run, 'bob', { approvalStatus: 'Agreed' }));
    run = await call('sendback_process', on(run, 'hana', { comment: 'Really?' }));
    expect(run.openTasks).toMatchObject([
      { activityId: 'managerReview', users: ['bob'], title: 'Alice asks for 9 days off' },
    ]);
    run = await call('reject_process', on(run, 'bob'));
    run = await call('run_process', on(run, 'alice', { variables: { days: 2 } }));
    run = await call('run_process', on(run, 'bob', { approvalStatus: 1 }));

    expect(run).toMatchObject({
      status: 'success',
      endActivityId: 'granted',
      variables: { days: 2 },
      openTasks: [],
    });
    expect(await call('get_process_instance', { processInstanceId })).toEqual(run);
    const { variables: _, ...listed } = run;
    expect(await call('get_process_instances_by_app', { appInstanceId })).toEqual({ data: [listed] });
    const done = await call('get_completed_tasks', { userId: 'bob', appInstanceId });
    expect(done.data.map((task) => task.state)).toEqual(['completed', 'rejected', 'completed']);
    const trace = await call('get_approval_trace', { taskId: started.openTasks[0].taskId });
    expect(trace.data.map(({ userId, action }) => `${userId} ${action}`).join(', ')).toBe(
      'alice submitted, alice withdrawn, alice submitted, bob agreed, hana sent_back, bob rejected, alice submitted, bob agreed',
    );
    expect(trace.data[4].comment).toBe('Really?');
  });

  test('a large purchase passes parallel reviews and two of three directors', async () => {
    let run = await start('purchase', { variables: { item: 'a roaster', amount: 12_000 } });
    run = await call('run_process', agreeing(run, 'bob'));
    expect(openSteps(run)).toEqual(['financeReview', 'legalReview']);
    run = await call('run_process', agreeing(await call('run_process', agreeing(run, 'fiona')), 'leo'));
    for (const approvalStatus of ['agreed', -1, 'AGREED']) {
      run = await call('run_process', on(run, run.openTasks[0].users[0], { approvalStatus }));
    }
    expect(run.status).toBe('success');
  });

  test('the knowledge base is listed, and searched in English and Chinese', async () => {
    expect(await call('list_knowledge_documents', { limit: 3 })).toMatchObject({
      total: 4,
      nextCursor: expect.any(String),
    });
    const best = async (query) => (await call('search_knowledge_base', { query })).data[0].heading;
    expect(await best("Do I need a doctor's note?")).toBe('Sick leave');
    expect(await best('生病需要医生证明吗')).toBe('病假');
  });

  test('each tool names what is wrong with its arguments', async () => {
    const nowhere = { taskId: 999_999, userId: 'bob' };
    for (const name of [
      'run_process',
      'get_next_steps',
      'withdraw_process',
      'sendback_process',
      'reject_process',
    ]) {
      expect([name, await code(name, nowhere), await code(name, { taskId: 1 })]).toEqual([
        name,
        'not_found',
        'invalid_arguments',
      ]);
    }
    expect(await code('get_approval_trace', { taskId: 999_999 })).toBe('not_found');
    expect(await code('get_process_instance', { processInstanceId: 999_999 })).toBe('not_found');
    for (const name of [
      'get_running_tasks',
      'get_completed_tasks',
      'get_process_instances_by_app',
      'search_knowledge_base',
    ]) {
      expect((await call(name, {})).error.message).toMatch(/^(userId|appInstanceId|query) is required/);
    }
    expect(await code('list_processes', { limit: 501 })).toBe('invalid_arguments');
    expect(await code('list_knowledge_documents', { cursor: 'nonsense' })).toBe('invalid_arguments');
    expect((await start('leav')).error).toEqual({
      code: 'not_found',
      message: 'There is no process "leav". Did you mean "leave"?',
    });
    expect((await start('leave', { version: 7 })).error.message).toMatch(/has no version 7/);
    expect((await start('purchase')).error.message).toMatch(/requires "item", "amount"/);
  });

  test('a command that breaks a rule gets its code, and changes nothing', async () => {
    const run = await submitted(3);
    const { appInstanceId, processInstanceId } = run;
    expect((await start('leave', { appInstanceId })).error).toMatchObject({
      code: 'already_running',
      processInstanceId,
    });
    for (const name of [
      'run_process',
      'get_next_steps',
      'withdraw_process',
      'sendback_process',
      'reject_process',
    ]) {
      expect([name, await code(name, on(run, 'leo'))]).toEqual([name, 'not_assignee']);
    }
    expect(await code('run_process', agreeing(run, 'bob', { variables: { days: 30, note: 'x' } }))).toBe(
      'forbidden',
    );
    expect(await code('run_process', on(run, 'bob', { approvalStatus: 'maybe' }))).toBe('invalid_arguments');
    expect(await code('sendback_process', on(run, 'bob', { targetActivityId: 'hrReview' }))).toBe(
      'invalid_arguments',
    );
    expect(await call('get_process_instance', { processInstanceId })).toEqual(run);

    expect((await call('run_process', on(run, 'bob', { approvalStatus: 'refused' }))).status).toBe('refused');
    for (const name of ['run_process', 'sendback_process', 'reject_process'])
      expect(await code(name, on(run, 'bob'))).toBe('task_closed');
    expect(await code('withdraw_process', on(run, 'bob'))).toBe('already_handled');
    expect((await start('leave', { appInstanceId })).Status).toBe(1);

    const options = ['b', 'c'].map((id) => ({ activityId: id, activityName: id }));
    expect((await call('run_process', agreeing(await start('free'), 'a'))).error).toMatchObject({
      code: 'route_required',
      options,
    });
    const gated = await start('gated');
    expect((await call('run_process', agreeing(gated, 'a'))).error).toMatchObject({
      code: 'missing_variable',
      variables: ['n'],
    });
    expect(await code('run_process', agreeing(gated, 'a', { variables: { n: 1 } }))).toBe('no_route');
  });

  test.skipIf(!CORPUS)("Slickflow's leave and contract samples run to their ends, unchanged", async () => {
    const walk = async (file, variables) => {
      const { body } = await api.deploy(readFileSync(corpusPath(`slickflow/business-${file}.bpmn`)));
      const path = [];
      let run = await start(body.data[0].processCode);
      while (run.openTasks.length > 0) {
        path.push(openSteps(run).join(' ').replaceAll('TaskNode_', ''));
        run = await call('run_process', agreeing(run, run.openTasks[0].users[0] ?? 'boss', { variables }));
      }
      return [...path, run.status, run.endActivityId];
    };
    expect(await walk('askforleave', { days: 2 })).toEqual([
      '9008',
      '7321',
      '8674',
      'success',
      'EndNode_6749',
    ]);
    expect(await walk('askforleave', { days: '3' })).toEqual([
      '9008',
      '7595',
      '8674',
      'success',
      'EndNode_6749',
    ]);
    const contract = await walk('contract');
    expect(contract.slice(0, 3)).toEqual(['3781', '8128', '1207 4328 8653']);
    expect(contract.slice(5)).toEqual(['9441', 'success', 'EndNode_4459']);
  });
});
