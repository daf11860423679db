import assert from 'node:assert/strict';
import { sessionsOf } from './approvals.js';
import { openSessions } from './client.js';
import { race } from './race.js';

const parameters = { n: { type: 'integer', required: true } };
const add = (id, from) => ({ id, call: 'api.add', with: { n: `= ${from}.n` } });
const schema = { properties: { n: { type: 'integer' } } };
const EXPECTED = { pure: (n) => n * 2 + (n > 50 ? 1 : 0), effects: (n) => n + 3 };

const filesOf = (url) => ({
  'people.yaml': { users: [{ id: 'sam' }] },
  'apis/api.yaml': {
    openapi: '3.0.3',
    paths: {
      '/add': { post: { operationId: 'add', requestBody: { content: { 'application/json': { schema } } } } },
    },
  },
  'connections.yaml': { connections: { api: { openapi: './apis/api.yaml', url } } },
  'projects/a.yaml': {
    id: 'a',
    version: '1.0.0',
    entrypoints: [
      {
        id: 'pure',
        parameters,
        steps: [
          { id: 'doubled', set: { n: '= input.n * 2' } },
          { id: 'size', switch: [{ when: 'doubled.n > 100', next: 'large' }, { next: 'small' }] },
          { id: 'large', set: { n: '= doubled.n + 1' }, next: 'end' },
          { id: 'small', set: { n: '= doubled.n' } },
        ],
        output: { n: '= if large = null then small.n else large.n' },
      },
      {
        id: 'effects',
        parameters,
        steps: [add('one', 'input'), add('two', 'one'), add('three', 'two')],
        output: { n: '= three.n' },
      },
    ],
  },
});

function calling(name, server, sessions, tool) {
  const job = (n) => async (lane, timing) =>
    assert.equal((await timing(() => sessions[lane].call(tool, { n }))).output.n, EXPECTED[tool](n));
  return { name, server, prepare: (count) => Array.from({ length: count }, (_, index) => job(index % 100)) };
}

async function ourWorkflows(server) {
  const sessions = await sessionsOf(server, 'sam', '/api/workflows/a/mcp');
  return ['pure', 'effects'].map((tool) => calling(`${tool}, Signoff`, server, sessions, tool));
}

export async function workflows(stage) {
  const api = await stage.peer('api');
  const [pure, effects] = await ourWorkflows(await stage.ours(filesOf(api.url)));
  const dbos = await stage.peer('dbos', { API: api.url });
  const sessions = await openSessions(dbos.url);
  const [theirPure, theirEffects] = ['pure', 'effects'].map((tool) =>
    calling(`${tool}, DBOS`, dbos, sessions, tool),
  );
  const { figures, ratio } = await race([pure, theirPure, effects, theirEffects]);
  return {
    figures,
    ratios: { pureVsDbos: ratio(pure, theirPure), effectsVsDbos: ratio(effects, theirEffects) },
  };
}
