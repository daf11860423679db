// Times other requests while a large document is parsed, stored and embedded by the local model.
import { setTimeout as sleep } from 'node:timers/promises';
import { DOCUMENTS } from './corpus.js';
import { percentile, timed } from './figures.js';
import { progress, put, withServer } from './server.js';

const ROWS = 20_000;
const EMBEDDED = 300;
const texts = Object.values(DOCUMENTS).flatMap(Object.values);
const rows = Array.from({ length: ROWS }, (_, row) =>
  JSON.stringify({
    title: `Entry ${row}`,
    text: [1, 7, 13, 31].map((step) => texts[(row * step) % texts.length]).join(' '),
  }),
).join('\n');

/** Sends each probe in turn, with a short pause, for as long as `work` lasts. */
async function probing(api, phase, work) {
  const probes = {
    '/health': () => api.get('/health'),
    list_processes: () => api.must('list_processes'),
    search_knowledge_base: () => api.must('search_knowledge_base', { query: 'sabbatical' }),
  };
  const times = Object.fromEntries(Object.keys(probes).map((name) => [name, []]));
  let isOver = false;
  const working = timed(work).finally(() => {
    isOver = true;
  });
  while (!isOver) {
    for (const [name, probe] of Object.entries(probes)) times[name].push((await timed(probe)).ms);
    await sleep(100);
  }
  console.log(`${phase}, for ${((await working).ms / 1000).toFixed(0)} s`);
  for (const [name, values] of Object.entries(times)) {
    const [median, p99, worst] = [0.5, 0.99, 1].map((share) => Math.round(percentile(values, share)));
    console.log(`  ${name}: median ${median} ms, p99 ${p99} ms, worst ${worst} ms`);
  }
}

await withServer(async (api) => {
  await put(api, 'first.txt', texts[0]);
  await progress(api);
  await probing(api, 'At rest', () => sleep(5000));
  await probing(
    api,
    `Reading ${ROWS} entries (${(Buffer.byteLength(rows) / 1e6).toFixed(0)} MB)`,
    async () => {
      await put(api, 'large.jsonl', rows);
      await progress(api, (status) => status.documentsToRead === 0);
    },
  );
  const { passagesToEmbed } = await progress(api, () => true);
  await probing(api, `Embedding ${EMBEDDED} of them`, () =>
    progress(api, (status) => status.passagesToEmbed <= passagesToEmbed - EMBEDDED),
  );
});
