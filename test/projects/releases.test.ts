import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { breakingChanges } from '../../src/projects/breaking-changes.js';
import { writeFiles } from '../support/files.js';
import { ask, PEOPLE, project, restOf } from '../support/projects.js';
import { serve } from '../support/server.js';

const saying = (id, said, more) =>
  project(
    id,
    [
      { id: 'say', output: { said } },
      { id: 'wait', steps: [ask('q')], output: { said } },
    ],
    more,
  );
const said = async (routes, target) => (await routes.begin('say', {}, { target })).output?.said;
const { api } = await serve({ 'people.yaml': PEOPLE });

test('a draft releases nothing, a release never changes, and online rolls back and forward', async () => {
  const routes = restOf(api, 'p');
  await routes.draft(saying('p', 'one'));
  expect([await said(routes, 'draft'), (await routes.begin('say')).code]).toEqual(['one', 'not_found']);
  expect((await routes.release('1.0.0')).status).toBe(201);
  const waiting = await routes.begin('wait');
  await routes.draft(saying('p', 'two'));
  expect([await said(routes), (await routes.release('1.0.0', { force: true })).status]).toEqual(['one', 409]);
  await routes.release('1.1.0');
  expect([await said(routes), await said(routes, '1.0.0')]).toEqual(['two', 'one']);
  expect(await routes.answer(waiting, { q: 'x' })).toMatchObject({
    version: '1.0.0',
    output: { said: 'one' },
  });
  await routes.send('PUT', '/online', { version: '1.0.0' });
  expect([await said(routes), (await routes.send('PUT', '/online', { version: '3.0.0' })).status]).toEqual([
    'one',
    404,
  ]);
  expect((await routes.get('')).releases.map(({ version }) => version)).toEqual(['1.1.0', '1.0.0']);
});

test('a bad draft is 422 with positions, and changes nothing', async () => {
  const routes = restOf(api, 'bad');
  const { status, body } = await routes.send(
    'PUT',
    '/draft',
    '\uFEFFid: other\r\nentrypoints:\r\n  - id: e\r\n    output: { x: = nope }\r\n',
  );
  expect([status, body.problems.map(({ line, column }) => [line, column])]).toEqual([
    422,
    [
      [1, 1],
      [4, 15],
    ],
  ]);
  expect((await routes.send('GET', '')).status).toBe(404);
});

test('a release that breaks callers needs a new major number, or force', async () => {
  const routes = restOf(api, 'breaks');
  for (const [version, more] of [
    ['2.0.0', {}],
    ['2.1.0', { force: true }],
  ]) {
    await routes.draft(saying('breaks', 'x'));
    await routes.release(version === '2.0.0' ? '1.0.0' : '2.0.1');
    await routes.draft(project('breaks', [{ id: 'say' }]));
    expect((await routes.release(version === '2.0.0' ? '1.1.0' : version)).body).toMatchObject({
      status: 409,
      breaks: ['In "say", the output said is removed.', 'The entrypoint "wait" is removed.'],
    });
    expect((await routes.release(version, more)).status).toBe(201);
  }
});

test.each([
  [{ type: 'string' }, undefined, 'is removed'],
  [undefined, { type: 'string', required: true }, 'is now required'],
  [{ type: 'string', required: true, default: 'x' }, { type: 'string', required: true }, 'is now required'],
  [{ type: 'number' }, { type: 'integer' }, 'is now of the type integer'],
  [{ type: 'string' }, { type: 'string', multiple: true }, 'is now a list'],
  [{ type: 'string', options: ['a', 'b'] }, { type: 'string', options: ['a'] }, 'has fewer options'],
  [{ type: 'number' }, { type: 'number', max: 5 }, 'has a lower max'],
  [{ type: 'object', fields: { y: { type: 'date' } } }, { type: 'object', fields: {} }, '.y is removed'],
  [undefined, { type: 'string', required: true, default: 'x' }, undefined],
  [
    { type: 'integer', min: 1, options: [1] },
    { type: 'number', min: 0, options: [{ value: 1 }, 2] },
    undefined,
  ],
])('a parameter that goes from %j to %j: %s', (before, after, change) => {
  const definition = (x) => ({
    runTools: false,
    entrypoints: [{ id: 'e', outputs: [], parameters: x ? { x } : {} }],
  });
  expect(breakingChanges(definition(before), definition(after))).toEqual(
    change ? [expect.stringContaining(change)] : [],
  );
});

test('the folder releases each new version, the API cannot change its project, and a rollback and the gates outlast a restart', async () => {
  const first = await serve({ 'projects/f.yaml': saying('f', 'one') });
  const routes = restOf(first.api, 'f');
  const change = (definition) =>
    writeFiles(first.folder, { 'projects/f.yaml': definition }) && first.reload();
  expect([(await routes.draft(saying('f', 'x'))).status, (await routes.release('5.0.0')).status]).toEqual([
    409, 409,
  ]);
  await change(saying('f', 'two'));
  expect([await said(routes), await said(routes, 'draft')]).toEqual(['one', 'two']);
  expect(first.logs.join()).toContain('has changed since this release');
  await change(saying('f', 'two', { version: '1.1.0' }));
  expect(await said(routes)).toBe('two');
  await routes.send('PUT', '/online', { version: '1.0.0' });
  await routes.gates({ maxRunning: 3 });
  await first.close();

  const second = await serve(first.folder, { store: first.store });
  const again = restOf(second.api, 'f');
  expect([await said(again), (await again.get('')).queue.maxRunning]).toEqual(['one', 3]);
  const waiting = await again.begin('wait');
  rmSync(join(first.folder, 'projects'), { recursive: true });
  await second.reload();
  expect([(await again.begin('say')).code, (await again.answer(waiting, { q: 'x' })).status]).toEqual([
    'not_found',
    'success',
  ]);
});

test('a release pins the processes that it calls, at any depth', async () => {
  const inner = (n) => ({ code: 'inner', steps: [{ id: 'is', set: { n } }] });
  const {
    api: own,
    folder,
    reload,
  } = await serve({
    'processes/inner.yaml': inner(1),
    'processes/outer.yaml': { code: 'outer', steps: [{ id: 'inner', process: 'inner' }] },
    'projects/p.yaml': project('p', [
      {
        id: 'e',
        steps: [{ id: 'outer', process: 'outer' }],
        output: { n: '= outer.variables.inner.variables.is.n' },
      },
    ]),
  });
  writeFiles(folder, { 'processes/inner.yaml': inner(2) });
  await reload();
  const routes = restOf(own, 'p');
  const n = async (target) =>
    (await routes.until(await routes.begin('e', {}, { target }), 'success')).output.n;
  expect([await n('latest'), await n('draft')]).toEqual([1, 2]);
});

test('a related project is called at its online version as the same user, while both sides list each other', async () => {
  const [caller, callee] = [restOf(api, 'caller'), restOf(api, 'callee')];
  const who = (said, related) =>
    project('callee', [{ id: 'who', output: { said, user: '= starter.id' } }], { related });
  await callee.draft(who('online', { back: 'caller' }));
  await callee.release('1.0.0');
  await callee.draft(who('draft', { back: 'caller' }));
  const steps = [{ id: 'got', call: 'other.who', catch: 'end' }];
  await caller.draft(
    project('caller', [{ id: 'e', steps, output: { got: '= got' } }], { related: { other: 'callee' } }),
  );
  await caller.release('1.0.0');
  const sam = restOf(await api.account('sam', { projects: ['caller'] }), 'caller');
  const got = async () => (await sam.until(await sam.begin('e'), 'success')).output.got;
  expect(await got()).toEqual({ said: 'online', user: 'sam' });
  await callee.gates({ paused: true });
  expect((await got()).error.code).toBe('queue_paused');
  await callee.draft(who('draft', {}));
  expect((await got()).error.code).toBe('forbidden');

  const { body } = await caller.draft(
    project('caller', [{ id: 'e', steps: [{ id: 'far', call: 'back.e' }] }], {
      related: { other: 'callee' },
    }),
  );
  expect(body.problems[0].message).toMatch(/no operation "back.e"/);
});
