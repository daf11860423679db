import { expect, test } from 'vitest';
import { user, xor } from '../support/model.js';
import { start } from '../support/run.js';
import { serve } from '../support/server.js';

const each = (id) => ({ id, each: '= input.list', set: { n: '= item' } });
const { api, database } = await serve({
  'people.yaml': { users: [{ id: 'sam' }, { id: 'mia' }] },
  'processes/laps.yaml': {
    code: 'laps',
    parameters: { list: { type: 'integer', multiple: true } },
    steps: [
      { id: 'first', approve: { title: 'Begin?', by: { users: ['mia'] } } },
      { id: 'pause', ask: { title: 'Go on?', fields: { lap: { type: 'integer' } } } },
      each('many'),
      { id: 'again', if: '= pause.lap < 3', set: { n: 1 }, next: 'pause' },
      { id: 'last', approve: { title: 'Done?', by: { users: ['mia'] } } },
    ],
  },
});
const sizesOf = async ({ processInstanceId }) => {
  const text = `select json_array_length(state->'visits') as visits,
      (select count(*) from signoff.run_archives where run_id = r.id) as archives
    from signoff.runs r where id = $1`;
  return (await database.query(text, [processInstanceId]))[0];
};

test('steps forward in a long run read no archive, and leave a state of bounded size', async () => {
  const paths = ['start > a > b > g', 'g ?again > a', 'g ?else > end'];
  const run = await start(paths, { g: xor, b: user('mia') }, { variables: { again: true } });
  run.recent = 5;
  for (let lap = 0; lap < 50; lap++) run.agreeWith('a', { lap }).agree('b');
  expect([run.archiveReads, run.state.visits.length, run.state.updates.length]).toEqual([0, 153, 51]);
  expect(run.twin.state.visits.length).toBeLessThan(12);
  expect(run.twin.state.updates.length).toBeLessThan(5);
});

test('a run whose history is archived shows its whole path, goes back into it, and ends', async () => {
  const list = Array.from({ length: 250 }, (_, index) => index);
  const laps = async (from) => {
    let run = await api.agree(from);
    for (const lap of [1, 2, 3]) run = await api.agree(run, { variables: { lap } });
    return run;
  };
  const begun = await api.start('laps', { variables: { list } });
  let run = await laps(begun);
  expect(await sizesOf(run)).toEqual({ visits: 101, archives: 3 });
  expect((await api.get(`/api/runs/${run.processInstanceId}/path`)).taken).toContain('first');
  const closed = await api.tool('run_process', { taskId: begun.openTasks[0].taskId, userId: 'mia' });
  expect(JSON.stringify(closed)).toContain('agreed it');

  const back = { taskId: run.openTasks[0].taskId, userId: 'mia', targetActivityId: 'first' };
  run = await api.must('sendback_process', back);
  expect([run.openTasks[0].activityId, run.variables.pause]).toEqual(['first', undefined]);
  expect((await sizesOf(run)).archives).toBe(0);
  run = await api.agree(await laps(run));
  expect([run.status, run.variables.pause]).toEqual(['success', { lap: 3 }]);
});
