import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { describe, expect, test } from 'vitest';
import { cleanUp } from '../support/cleanups.js';
import { accept, ask, clientOf, OLD, PEOPLE, project, restOf } from '../support/projects.js';
import { newStore, POSTGRES, serve } from '../support/server.js';

const FILES = {
  'people.yaml': PEOPLE,
  'projects/a.yaml': project('a', [{ id: 'greet', steps: [ask('name')], output: { name: '= name.name' } }]),
  'tools/t.yaml': {
    tools: [{ name: 'greet', description: 'Greet.', entrypoint: { project: 'a', id: 'greet' } }],
  },
};

const TRANSPORTS = {
  'legacy SSE': (url, options) => new SSEClientTransport(new URL(`${url}/mcp/sse`), options),
  'Streamable HTTP': (url, options) => new StreamableHTTPClientTransport(new URL(`${url}/mcp`), options),
};

/** Stands before PostgreSQL. It breaks, once, the connection that carries a given text 'to' or 'from' the database. */
async function faultyWire(databaseUrl) {
  const url = new URL(databaseUrl);
  const target = { host: url.hostname, port: url.port || 5432 };
  const wire = {};
  const server = createServer((near) => {
    const far = connect(target);
    for (const [direction, source, sink] of [
      ['to', near, far],
      ['from', far, near],
    ]) {
      source.on('error', () => {}).on('close', () => sink.destroy());
      source.on('data', (chunk) => {
        if (wire.cut?.direction !== direction || !chunk.includes(wire.cut.text)) return sink.write(chunk);
        wire.cut = undefined;
        source.destroy();
      });
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close());
  url.host = `127.0.0.1:${server.address().port}`;
  return Object.assign(wire, { url: url.href });
}

async function twoServers() {
  const store = await newStore();
  const wire = await faultyWire(store.env.DATABASE_URL);
  const options = { store, env: { DATABASE_URL: wire.url } };
  const [holder, other] = [await serve(FILES, options), await serve(FILES, options)];

  /** One server holds the stream, and the other gets the call. An answer that is turned away is posted again. */
  async function greet(way, cut) {
    const statuses = [];
    const routed = async (url, init) => {
      if (init?.method !== 'POST') return fetch(url, init);
      const response = await fetch(String(url).replace(holder.url, other.url), init);
      if (!init.body.includes('"action"')) return response;
      statuses.push(response.status);
      return response.ok ? response : fetch(url, init);
    };
    const { client, call, forms } = clientOf(OLD, () => accept({ name: 'Sam' }));
    const requestInit = { headers: holder.api.headers };
    await client.connect(TRANSPORTS[way](holder.url, { requestInit, fetch: routed }));
    wire.cut = cut;
    const result = await call('greet', { userId: 'sam' });
    expect(wire.cut).toBeUndefined();
    return { ...result, forms: forms.length, statuses };
  }
  return { greet, rest: restOf(holder.api, 'a') };
}

describe.skipIf(!POSTGRES)(
  'a connection to the database breaks under a message between replicas',
  async () => {
    const { greet, rest } = POSTGRES ? await twoServers() : {};
    const DONE = { status: 'success', output: { name: 'Sam' }, forms: 1 };

    test.each([
      ['form', 'to', 'elicitation/create'],
      ['form', 'from', 'elicitation/create'],
      ['result', 'to', 'structuredContent'],
      ['result', 'from', 'structuredContent'],
    ])('a %s on its way %s the database still reaches a legacy SSE client', async (_, direction, text) => {
      expect(await greet('legacy SSE', { direction, text })).toMatchObject(DONE);
    });

    test.each(Object.keys(TRANSPORTS))(
      'on %s an answer that was not stored is not acknowledged, and can be posted again',
      async (way) => {
        const result = await greet(way, { direction: 'to', text: '"action"' });
        expect(result).toMatchObject({ ...DONE, statuses: [503] });
      },
    );

    test('a call that cannot read its answer says to look the run up, which still waits', async () => {
      const { runId, error } = await greet('Streamable HTTP', { direction: 'from', text: '"action"' });
      expect(error).toMatchObject({
        code: 'unavailable',
        message:
          'The database cannot be reached. The run has started and goes on, so do not call this tool again. Look it up by its runId.',
      });
      const run = await rest.get(`/runs/${runId}`);
      await rest.answer(run, { name: 'Sam' }, { userId: 'sam' });
      await rest.until(run, 'success');
    });
  },
);
