import assert from 'node:assert/strict';
import { timed } from '../figures.js';
import { APPROVAL_FILES, ourApprovals, sessionsOf } from './approvals.js';
import { CLIENTS, openSessions } from './client.js';
import { median, race } from './race.js';
import { SEED_FILES, seed, TASKS_EACH } from './seed.js';

/** u0 also holds the task of the run that was copied. */
const HOLDERS = Array.from({ length: CLIENTS }, (_, lane) => `u${lane + 1}`);
const FILES = {
  ...APPROVAL_FILES,
  ...SEED_FILES,
  'people.yaml': {
    users: [...['sam', 'mia', 'new', ...HOLDERS].map((id) => ({ id })), { id: 'fay', roles: ['finance'] }],
  },
  'projects/a.yaml': { id: 'a', version: '1.0.0', entrypoints: [] },
};

/** Each list, for whoever finds least or most in it. A filter that matches nothing is the one that would scan. */
const LISTS = [
  ...[
    '',
    'status=incident',
    'status=refused',
    'processCode=none',
    'startedBy=none',
    'source=console',
    'projectId=a',
  ].map((filter) => ['admin', `/api/runs?${filter}`]),
  ['admin', '/api/apps/none/runs'],
  ['admin', '/api/workflows/a/runs?entrypointId=none'],
  ['admin', '/api/audit'],
  ['admin', '/api/audit?runId=none'],
  ['admin', '/api/tasks?userId=new'],
  ...['/api/runs', '/api/audit', '/api/tasks', '/api/tasks/completed'].flatMap((path) =>
    ['new', 'u1', 'fay', 'sam'].map((userId) => [userId, path]),
  ),
];

async function contendersOf(size, server, { endedTaskId }) {
  const starter = await sessionsOf(server, 'sam');
  const holders = [];
  for (const userId of HOLDERS)
    holders.push((await openSessions(`${server.url}/mcp`, (await server.api.account(userId)).headers, 1))[0]);
  const reading = (tool, call, isRight) => ({
    name: `${tool}, ${size}`,
    server,
    prepare(count) {
      const offset = Math.floor(Math.random() * 1e6);
      return Array.from({ length: count }, (_, index) => async (lane, timing) => {
        assert(isRight((await timing(() => call(lane, offset + index))).data));
      });
    },
  });
  return [
    await ourApprovals(`run_process, ${size}`, server),
    reading(
      'get_running_tasks',
      (lane) => holders[lane].call('get_running_tasks', {}),
      (tasks) => tasks.length === TASKS_EACH,
    ),
    reading(
      'get_approval_trace',
      (lane, index) => starter[lane].call('get_approval_trace', { taskId: endedTaskId(index) }),
      (trace) => trace.length === 1 && trace[0].action === 'agreed',
    ),
  ];
}

async function timeLists({ api }) {
  const times = [];
  for (const [userId, path] of LISTS) {
    const caller = userId === 'admin' ? api : await api.account(userId);
    const calls = [];
    for (let count = 0; count < 5; count++) calls.push(await timed(() => caller.get(path)));
    assert(calls[0].result.data, `${path}: ${JSON.stringify(calls[0].result)}`);
    times.push(Math.round(median(calls.map(({ ms }) => ms))));
  }
  return times;
}

async function rowsScanned({ database }) {
  const [{ sum }] = await database.query(
    `select sum(seq_tup_read) from pg_stat_user_tables where schemaname = 'signoff' and relname in ('runs', 'tasks', 'audit')`,
  );
  return sum;
}

export async function large(stage) {
  const [small, big] = [await stage.ours(FILES), await stage.ours(FILES)];
  const seeds = [await seed(small, 1000, 1000), await seed(big, 1_000_000, 100_000)];
  const scannedBefore = await rowsScanned(big);
  const [smallMs, largeMs] = [await timeLists(small), await timeLists(big)];
  console.table(
    LISTS.map(([as, path], index) => ({ as, path, smallMs: smallMs[index], largeMs: largeMs[index] })),
  );
  const [few, many] = [
    await contendersOf('small', small, seeds[0]),
    await contendersOf('large', big, seeds[1]),
  ];
  const { figures, ratio } = await race(
    few.flatMap((one, index) => [one, many[index]]),
    1,
  );
  assert.equal(await rowsScanned(big), scannedBefore, 'A large table was scanned.');
  return { figures, ratios: { largeVsSmall: Math.min(...many.map((one, index) => ratio(one, few[index]))) } };
}
