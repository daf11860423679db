import { expect, test } from 'vitest';
import { bpmn, role, unassigned } from '../support/model.js';
import { PEOPLE } from '../support/projects.js';
import { serve } from '../support/server.js';

const { api } = await serve({
  'people.yaml': PEOPLE,
  'processes/p.bpmn': bpmn('start > mia > finance > end', { finance: role('finance') }),
  'processes/free.bpmn': bpmn('start > mia > anyone > end', { anyone: unassigned }, 'free'),
});
const heldBy = async (userId, { taskId }, permissions = ['tasks.act', 'runs.read_all']) =>
  (await (await api.account(userId, { permissions })).get(`/api/tasks/${taskId}`)).heldTaskIds;

test("a task names the open tasks of its run that the caller holds, and leaves out the run's starter", async () => {
  const started = await api.start('p', { userId: 'fay' });
  const [[closed], [open]] = [started.openTasks, (await api.agree(started)).openTasks];
  expect(await heldBy('fred', open)).toEqual([open.taskId]);
  expect(await heldBy('fred', closed)).toEqual([open.taskId]);
  expect([await heldBy('fay', open), await heldBy('mia', closed)]).toEqual([[], []]);
});

test('an unassigned task is held only by a key that may act as others', async () => {
  const [open] = (await api.agree(await api.start('free'))).openTasks;
  expect(await heldBy('eve', open)).toEqual([]);
  expect(await heldBy('eve', open, ['tasks.act', 'users.act_as'])).toEqual([open.taskId]);
});
