// Makes 100,000 tool calls and abandons 10,000 sessions, and reads the server's memory after each tenth of them.
import { bpmn } from '../support/model.js';
import { inLanes } from './figures.js';
import { withCappedServer } from './server.js';

const [ROUNDS, CALLS, SESSIONS, LANES] = [10, 10_000, 1000, 8];
const MOST_GROWTH_MB = 5;
const mb = (bytes) => Math.round((10 * bytes) / 2 ** 20) / 10;
const hello = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
const FILES = {
  'processes/p.bpmn': bpmn('start > a > end'),
  'projects/a.yaml': {
    id: 'a',
    version: '1.0.0',
    entrypoints: [{ id: 'one', steps: [{ id: 'n', set: { n: 1 } }] }],
  },
  'tools/t.yaml': { tools: [{ name: 'one', description: 'One.', entrypoint: { project: 'a', id: 'one' } }] },
};

/** Five calls: an approval from start to end, a read, an entrypoint, and one that fails. */
async function fiveCalls(api) {
  const run = await api.agree(await api.start('p'));
  const results = [await api.reread(run), await api.must('one', { userId: 'sam' })];
  const { error } = await api.tool('get_process_instance', { processInstanceId: 2 ** 40 });
  if (results.some(({ status }) => status !== 'success') || error.code !== 'not_found')
    throw new Error('A wrong result.');
}

/** Its client opens the stream, and goes away with no DELETE. */
async function abandonSession(api) {
  const { headers } = await api.rpc('initialize', hello);
  const stream = await api.open('GET', '/mcp', undefined, { 'Mcp-Session-Id': headers['mcp-session-id'] });
  if (stream.status !== 200) throw new Error(`A stream was answered with ${stream.status}.`);
  stream.close();
}

await withCappedServer(FILES, async ({ api, usage }) => {
  const rows = [];
  for (let round = 1; round <= ROUNDS; round++) {
    await inLanes(LANES, CALLS / 5, () => fiveCalls(api));
    await inLanes(LANES, SESSIONS, () => abandonSession(api));
    const { heapUsed, rss } = await usage(true);
    rows.push({
      calls: round * CALLS,
      sessions: round * SESSIONS,
      'heap MB': mb(heapUsed),
      'resident MB': mb(rss),
    });
  }
  console.table(rows);
  if (rows.at(-1)['heap MB'] - rows[0]['heap MB'] > MOST_GROWTH_MB) process.exitCode = 1;
});
