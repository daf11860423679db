import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import * as current from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { expect } from 'vitest';
import { Api } from './api.js';
import { cleanUp } from './cleanups.js';
import { SECOND } from './clock.js';

export const [OLD, NEW] = ['2025-11-25', '2026-07-28'];
export const REVISIONS = [OLD, NEW];

export const PEOPLE = {
  users: [
    { id: 'sam', manager: 'mia' },
    { id: 'mia' },
    { id: 'fay', roles: ['finance'] },
    { id: 'fred', roles: ['finance'] },
    { id: 'eve' },
  ],
};

export const text = { type: 'string', required: true };
export const ask = (id, fields = { [id]: text }, more = {}) => ({
  id,
  ask: { title: `${id}?`, fields, ...more },
});
export const approve = (id, more = {}) => ({ id, approve: { title: `${id}?`, ...more } });
export const project = (id, entrypoints, more = {}) => ({ id, version: '1.0.0', entrypoints, ...more });
export const accept = (content) => ({ action: 'accept', content });

/** Two questions and an approval, all for the caller. */
export const INTERVIEW = {
  id: 'interview',
  title: 'Interview',
  steps: [ask('name'), ask('age', { years: { type: 'integer', required: true, min: 0 } }), approve('sure')],
  output: { name: '= name.name', years: '= age.years', by: '= sure.by' },
};

/**
 * A client of either SDK generation, not yet connected. With `answer`, it accepts forms, and records them in `forms`.
 */
export function clientOf(revision, answer) {
  const info = { name: 'test', version: '1' };
  const capabilities = answer ? { elicitation: { form: {} } } : {};
  const pinned = { versionNegotiation: { mode: { pin: NEW } } };
  const client =
    revision === NEW
      ? new current.Client(info, { capabilities, ...pinned })
      : new Client(info, { capabilities });
  const forms = [];
  if (answer) {
    client.setRequestHandler(revision === NEW ? 'elicitation/create' : ElicitRequestSchema, ({ params }) => {
      forms.push(params);
      return Array.isArray(answer) ? answer[forms.length - 1] : answer(params);
    });
  }
  const raw = (name, args, options) =>
    revision === NEW
      ? client.callTool({ name, arguments: args }, options)
      : client.callTool({ name, arguments: args }, undefined, options);
  const call = async (name, args, options) => {
    const result = await raw(name, args, options);
    const value = JSON.parse(result.content[0].text);
    expect([result.structuredContent ?? value, !!result.isError]).toEqual([
      value,
      !!value.error && name !== 'get_run' && name !== 'cancel_run',
    ]);
    return value;
  };
  cleanUp(() => client.close());
  return { client, call, raw, forms };
}

export const endpointOf = (id, target) => `/api/workflows/${id}/mcp${target ? `?target=${target}` : ''}`;

/**
 * A real MCP client, connected to a path. It has listed the tools, so it validates results against their
 * outputSchema.
 */
export async function join(revision, { url, headers }, path, { answer, fetch } = {}) {
  const made = clientOf(revision, answer);
  const Transport = revision === NEW ? current.StreamableHTTPClientTransport : StreamableHTTPClientTransport;
  const transport = new Transport(new URL(url + path), { requestInit: { headers }, fetch });
  await made.client.connect(transport);
  const { tools } = await made.client.listTools();
  return { ...made, transport, tools };
}

/** A `fetch` that moves the clock after each 401, so that a call whose client is locked out checks its key at once. */
export const advancingOn401 =
  (clock) =>
  async (...args) => {
    const response = await fetch(...args);
    if (response.status === 401) await clock.advance(5 * SECOND);
    return response;
  };

/** The REST routes of one project. */
export function restOf({ url, headers }, id) {
  const api = new Api(`${url}/api/workflows/${id}`, headers);
  const until = async ({ runId }, status) => {
    await expect.poll(async () => (await api.get(`/runs/${runId}`)).status).toBe(status);
    return api.get(`/runs/${runId}`);
  };
  return Object.assign(api, {
    until,
    begin: async (entrypointId, input, more) =>
      (await api.send('POST', '/runs', { entrypointId, input, ...more })).body,
    answer: async (run, values, more) =>
      (
        await api.send('POST', `/runs/${run.runId}/input`, {
          taskId: (run.pendingInput ?? run.error.pendingInput).taskId,
          values,
          ...more,
        })
      ).body,
    newest: async () => (await api.get('/runs')).data[0],
    count: async () => (await api.get('/runs?limit=500')).data.length,
    gates: (gates) => api.send('PUT', '/queue', gates),
    draft: (definition) =>
      api.send('PUT', '/draft', JSON.stringify(definition), { 'Content-Type': 'application/yaml' }),
    release: (version, more) => api.send('POST', '/releases', { version, ...more }),
    upload: async (bytes, name = 'a.txt') =>
      (await api.send('POST', `/files?fileName=${encodeURIComponent(name)}`, bytes)).body.data[0],
  });
}

/** A step whose call stays in flight until the test releases it. */
export const WORK = { id: 'work', call: 'searchKnowledge', with: { query: 'hold {{ run.runId }}' } };

/** An embeddings provider on loopback, which keeps each request of `WORK` waiting. */
export async function slowProvider() {
  const held = new Map();
  const server = createServer(async (request, response) => {
    const { input } = await json(request);
    const [, runId] = input[0].match(/^hold (.*)/) ?? [];
    if (runId) await new Promise((resolve) => held.set(runId, resolve));
    response.end(JSON.stringify({ data: input.map((_, index) => ({ index, embedding: [1, 0] })) }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const release = (runId) => {
    held.get(runId)();
    held.delete(runId);
  };
  cleanUp(() => server.close().closeAllConnections());
  const embeddings = {
    provider: 'openai',
    url: `http://127.0.0.1:${server.address().port}`,
    model: 'm',
    timeoutSeconds: 45,
  };
  return {
    settings: { knowledge: { embeddings } },
    holding: () => [...held.keys()].sort(),
    release,
    releaseAll: () => [...held.keys()].forEach(release),
  };
}
