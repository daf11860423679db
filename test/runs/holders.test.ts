import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { SYSTEM } from '../../src/access/principal.js';
import { People } from '../../src/base/people.js';
import { migrate } from '../../src/db/migrations.js';
import { connectDatabase } from '../../src/db/open.js';
import { audienceOf, whyNotHolder } from '../../src/engine/rules/people/holders.js';
import { listRunRows } from '../../src/runs/store/run-lists.js';
import { lockRun } from '../../src/runs/store/run-rows.js';
import { saveRun } from '../../src/runs/store/save-run.js';
import { taskChangesOf, todoRows } from '../../src/runs/store/task-rows.js';
import { ownVisibilityOf } from '../../src/runs/store/visibility.js';
import { randomness } from '../invariants/random.js';
import { cleanUp } from '../support/cleanups.js';
import { writeFiles } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { approve } from '../support/projects.js';
import { newStore, POSTGRES, serve } from '../support/server.js';

const SEED = Number(process.env.SEED ?? 1);
const IDS = ['ann', 'bob', 'cat', 'dan', 'eve', 'unlisted'];
const ROLES = ['finance', 'legal', 'board'];
const MIGRATIONS_BEFORE_MEMBER_OF = 8;
const FILES = { 'processes/p.bpmn': bpmn('start > end') };

const visibility = (userId, people, takesUnassigned) =>
  ownVisibilityOf({ userId, permissions: takesUnassigned ? ['users.act_as'] : [] }, people);

describe.each([['the embedded database', true], ...(POSTGRES ? [['PostgreSQL', false]] : [])])(
  'on %s',
  (_, embedded) => {
    /** A server with one run, and a way to save events of that run as a command would. */
    async function withRun() {
      const { api, database } = await serve(FILES, { store: await newStore({ embedded }) });
      const { processInstanceId } = await api.start('p');
      const save = async (events) => {
        const run = await lockRun(database, processInstanceId);
        await saveRun(database, {
          run,
          principal: SYSTEM,
          tasks: taskChangesOf({ events, tasks: [] }),
          writes: [],
        });
      };
      return { database, save };
    }

    test(`SQL lists the tasks that the engine's rule says a person holds (seed ${SEED})`, async () => {
      const { database, save } = await withRun();
      const { chance } = randomness(SEED);
      const some = (items, share) => items.filter(() => chance(share));
      const conditions = () => ({
        barred: some(IDS, 0.2),
        signers: chance(0.5)
          ? [{ memberOf: chance(0.7) ? some(ROLES, 0.5) : undefined }, { memberOf: ROLES }]
          : undefined,
      });
      const created = Array.from({ length: 300 }, (_, index) => ({
        number: index + 1,
        users: some(IDS, 0.2),
        roles: some(ROLES, 0.2),
        ...conditions(),
      }));
      await save(created.map((task) => ({ type: 'task.created', task })));
      const open = some(created, 0.8).map((task) => (chance(0.3) ? { ...task, ...conditions() } : task));
      await save(
        created.map(({ number }) => {
          const task = open.find((other) => other.number === number);
          return task ? { type: 'task.updated', task } : { type: 'task.cancelled', task: number };
        }),
      );

      const causes = new Set();
      for (let round = 0; round < 12; round++) {
        const listed = IDS.slice(0, -1).map((id) => ({ id, roles: some(ROLES, 0.4), active: chance(0.85) }));
        const people = new People(listed.slice(1), listed.slice(0, 1));
        for (const id of IDS) {
          const takesUnassigned = chance(0.5);
          const causeOf = (task) => whyNotHolder(audienceOf(task), people.get(id), takesUnassigned);
          const rows = await todoRows(database, visibility(id, people, takesUnassigned), { limit: 1000 });
          expect(
            rows.map(({ task }) => task.number),
            JSON.stringify([people.get(id), takesUnassigned]),
          ).toEqual(open.filter((task) => !causeOf(task)).map(({ number }) => number));
          for (const task of open) causes.add(causeOf(task) ?? 'holds');
        }
      }
      expect([...causes].sort()).toEqual([
        'barred',
        'holds',
        'inactive',
        'left_role',
        'not_named',
        'unassigned',
      ]);
    });

    test("a person's lists find their tasks by index, among thousands of other people's", async () => {
      const { database, save } = await withRun();
      const taskOf = (number) => ({ number, users: [`u${number}`], roles: [`r${number}`], barred: [] });
      await save(
        Array.from({ length: 5000 }, (_, index) => ({ type: 'task.created', task: taskOf(index + 1) })),
      );
      await database.query('analyze signoff.tasks');
      const explaining = {
        query: (text, values) =>
          typeof text === 'string' ? database.query(`explain ${text}`, values) : database.query(text, values),
      };
      const people = new People([{ id: 'u7', roles: ['r8'], active: true }]);
      for (const list of [todoRows, listRunRows]) {
        const plan = JSON.stringify(await list(explaining, visibility('u7', people, true), { limit: 20 }));
        expect(plan).toMatch(/tasks_open_by_user.*tasks_open_by_role.*tasks_unassigned/);
        expect(plan).not.toMatch(/Seq Scan on tasks|holds_task/);
      }
    });
  },
);

test('the migration fills in the roles that the open tasks of an earlier release require', async () => {
  const { env, data } = await newStore();
  const database = await connectDatabase(env.DATABASE_URL, data, pino({ level: 'silent' }));
  cleanUp(() => database.close());
  const tasks = [{ signers: [{ memberOf: ['finance'] }] }, { signers: [{}, { memberOf: ['legal'] }] }, {}];
  const rows = await database.transaction(async (tx) => {
    await tx.query('drop schema if exists signoff cascade');
    await migrate(tx, MIGRATIONS_BEFORE_MEMBER_OF);
    await tx.query('alter table signoff.tasks drop constraint tasks_run_id_fkey');
    await tx.query(
      `insert into signoff.tasks (run_id, number, users, roles, barred, task)
       select 1, number, '{fay}', '{}', '{}', task from json_array_elements($1) with ordinality as t (task, number)`,
      [JSON.stringify(tasks)],
    );
    await migrate(tx);
    return tx.query('select member_of from signoff.tasks order by number');
  });
  expect(rows.map((row) => row.member_of)).toEqual([['finance'], null, null]);
});

test('someone who has left the role for which they were asked no longer has the task in their list', async () => {
  const people = (roles) => ({
    'people.yaml': { users: [{ id: 'sam' }, { id: 'fay', roles }, { id: 'fred', roles: ['finance'] }] },
  });
  const steps = [approve('review', { by: { role: 'finance' }, quorum: 'all' })];
  const { api, folder, reload } = await serve({
    ...people(['finance']),
    'processes/p.yaml': { code: 'p', steps },
  });
  const listOf = async (userId) => (await api.must('get_running_tasks', { userId })).data;
  await api.start('p');
  const [{ taskId }] = await listOf('fay');
  writeFiles(folder, people([]));
  await reload();
  const { error } = await api.tool('run_process', { taskId, userId: 'fay', approvalStatus: 'agreed' });
  expect([error.code, await listOf('fay'), (await listOf('fred')).length]).toEqual(['not_assignee', [], 1]);
});
