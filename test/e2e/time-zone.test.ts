import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.js';
import { runTests } from '../../src/testing/suite.js';
import { CHROMIUM, visit } from '../support/browser.js';
import { folderOf } from '../support/files.js';
import { PEOPLE } from '../support/projects.js';
import { ADMIN_KEY, run, serve, spec } from '../support/server.js';
import { standIn } from '../support/stand-ins.js';

// At every hour, one of these two has another date than UTC.
const ZONES = [
  ['Pacific/Kiritimati', '+14:00', '2039-12-31T19:00:00.000Z'],
  ['Pacific/Pago_Pago', '-11:00', '2040-01-01T20:00:00.000Z'],
];
const PROCESS = {
  code: 'p',
  parameters: { at: { type: 'datetime' } },
  steps: [
    {
      id: 'clock',
      set: { today: '= today()', now: '= now()', isNine: '= input.at = @"2040-01-01T09:00:00"' },
    },
    { id: 'mia', approve: { by: { user: 'mia' }, due: '2040-01-01T09:00:00' } },
  ],
};

test.each(ZONES)(
  'a server in %s has that zone in runs, ids, tools and hooks',
  async (timeZone, offset, dueAt) => {
    const chat = await standIn();
    const { api } = await serve({
      'server.yaml': { timeZone, on: { 'task.created': { call: 'chat.post', with: { at: '= now()' } } } },
      'people.yaml': PEOPLE,
      'connections.yaml': { connections: { chat: { openapi: 'chat.yaml', url: chat.url } } },
      'chat.yaml': {
        openapi: '3.0.3',
        paths: {
          '/': {
            post: {
              operationId: 'post',
              parameters: [{ name: 'at', in: 'header', schema: { type: 'string' } }],
            },
          },
        },
      },
      'processes/p.yaml': PROCESS,
      'tools/t.yaml': { tools: [{ name: 'clock', operation: 'listProcesses', result: { now: '= now()' } }] },
    });
    const started = await api.start('p', { variables: { at: `${dueAt.slice(0, 19)}[UTC]` } });
    const { runId, startedAt, openTasks, variables } = await api.reread(started);
    const dayOf = (moment) => new Date(moment).toLocaleDateString('sv', { timeZone });
    expect([runId.slice(0, 8), openTasks[0].dueAt]).toEqual([dayOf(startedAt).replaceAll('-', ''), dueAt]);
    expect(variables.clock).toMatchObject({ today: dayOf(variables.clock.now), isNine: true });
    await expect.poll(() => chat.seen).toHaveLength(1);
    const times = [variables.clock.now, (await api.must('clock')).now, chat.seen[0].headers.at];
    expect(times.map((time) => time.slice(-6))).toEqual([offset, offset, offset]);
  },
);

test('signoff test runs in the zone too', async () => {
  const expected = { variables: { clock: { today: '2030-01-01', now: '2030-01-01T00:30:00+09:00' } } };
  const folder = folderOf({
    'server.yaml': { timeZone: 'Asia/Tokyo' },
    'people.yaml': PEOPLE,
    'processes/p.yaml': PROCESS,
    'tests/t.yaml': {
      tests: [{ name: 't', process: 'p', starter: 'sam', now: '2030-01-01T00:30:00', expect: expected }],
    },
  });
  expect(runTests(await loadConfig(folder, spec, { env: {}, withoutSecrets: true }))).toMatchObject({
    passed: 1,
    failed: 0,
  });
});

test.each(['Europe/Berlim', '+02:00', '2026-01-01T00:00Z'])(
  'the timeZone %s is refused',
  async (timeZone) => {
    await expect(
      loadConfig(folderOf({ 'server.yaml': { timeZone } }), spec, { env: {} }),
    ).rejects.toMatchObject({
      problems: [
        { line: 1, message: expect.stringContaining('timeZone must be a valid value like Europe/Berlin') },
      ],
    });
  },
);

test.each([
  ['Asia/Tokyo', 'Asia/Tokyo'],
  ['', 'UTC'],
  ['Nowhere', 'UTC'],
])('with TZ=%s, init writes the zone %s', async (TZ, zone) => {
  const cwd = folderOf();
  await run(['init', 'new'], { cwd, env: { TZ } }).exited;
  expect(readFileSync(join(cwd, 'new/server.yaml'), 'utf8')).toContain(`\ntimeZone: ${zone}\n`);
});

test.skipIf(!CHROMIUM)("the console shows the server's time, wherever the browser is", async () => {
  const { api, url } = await serve({
    'server.yaml': { timeZone: 'Asia/Tokyo' },
    'people.yaml': PEOPLE,
    'processes/p.yaml': PROCESS,
  });
  const { processInstanceId } = await api.start('p');
  const page = await visit(`${url}/#/runs/${processInstanceId}`, ADMIN_KEY, {
    timezoneId: 'America/Lima',
    locale: 'en-GB',
  });
  expect(await page.locator('time[datetime^="2040"]').first().textContent()).toBe('1 Jan 2040, 09:00');
});
