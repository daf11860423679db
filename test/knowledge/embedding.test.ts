import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folderOf, writeFiles } from '../support/files.js';
import {
  DOCUMENTS,
  headings,
  indexed,
  indexedAfterRetries,
  provider,
  put,
  searcher,
  statusOf,
} from '../support/knowledge.js';
import { newStore, serve, spawnServer } from '../support/server.js';

const env = { KEY: 'sk-secret' };
const entries = (count) => Array.from({ length: count }, (_, row) => `{"text":"holiday ${row}"}`).join('\n');

test('only what changed is embedded again, and a change of dimensions embeds everything', async () => {
  const stand = await provider();
  stand.behaviour = 'down';
  const server = await serve({ ...DOCUMENTS, 'server.yaml': stand.settings() }, { env });
  await expect
    .poll(() => statusOf(server.api))
    .toMatchObject({ state: 'delayed', passagesToEmbed: 3, note: expect.stringContaining('answered 500') });
  expect((await searcher(server.api)('holiday')).note).toMatch(/passages to go: 3/);
  stand.behaviour = 'fine';
  await indexedAfterRetries(server);

  stand.requests.length = 0;
  writeFiles(server.folder, {
    'knowledge/handbook.md': DOCUMENTS['knowledge/handbook.md'].replace('finance', 'accounts'),
  });
  rmSync(join(server.folder, 'knowledge/it'), { recursive: true });
  await server.reload();
  await indexed(server.api);
  expect(stand.texts()).toEqual(['Handbook\nMoney\nSend each invoice to accounts.']);
  expect((await server.api.must('list_knowledge_documents')).total).toBe(1);

  await server.close();
  stand.behaviour = 'down';
  writeFiles(server.folder, { 'server.yaml': stand.settings({ dimensions: 3072 }) });
  const again = await serve(server.folder, { env, store: server.store });
  const { api, database } = again;
  expect(await searcher(api)('bill')).toMatchObject({ mode: 'keyword', data: [] });
  stand.behaviour = 'fine';
  await indexedAfterRetries(again);
  expect(headings((await searcher(api)('bill')).data)).toEqual(['Money']);
  const indexes = await database.query(`select indexdef from pg_indexes where indexdef like '%hnsw%'`);
  expect(indexes).toEqual([{ indexdef: expect.stringContaining('halfvec(3072)') }]);
});

test('a batch that is too large is halved, and a passage that is refused holds up no other', async () => {
  const stand = await provider();
  stand.refuses = /holiday 7$/;
  const files = { 'knowledge/days.jsonl': entries(30), 'server.yaml': stand.settings({ batchSize: 25 }) };
  const { api } = await serve(files, { env });
  await indexed(api);
  expect((await statusOf(api)).problems).toEqual([
    { source: 'days.jsonl', problem: expect.stringContaining('refused 1 of its passages') },
  ]);
  expect((await searcher(api)('vacation', { count: 100 })).data).toHaveLength(29);
  expect(headings((await searcher(api)('7', { mode: 'keyword' })).data)).toEqual(['holiday 7']);
});

test('a passage on which the provider always fails holds up no other and is named, but a flaky provider marks none', async () => {
  const stand = await provider();
  stand.breaks = (texts) => texts.some((text) => text.includes('poison'));
  const files = { 'knowledge/bad.md': 'poison', ...DOCUMENTS, 'server.yaml': stand.settings() };
  const server = await serve(files, { env });
  const { api } = server;
  await indexedAfterRetries(server);
  const problems = [{ source: 'bad.md', problem: expect.stringContaining('refused 1 of its passages') }];
  expect((await statusOf(api)).problems).toEqual(problems);
  expect(headings((await searcher(api)('bill')).data)).toEqual(['Money']);

  let requests = 0;
  stand.breaks = () => requests++ % 2 === 0;
  await put(api, 'days.jsonl', entries(3));
  await indexedAfterRetries(server);
  expect((await statusOf(api)).problems).toEqual(problems);
});

test('a provider that refuses everything, as for a wrong model, marks no passage as refused', async () => {
  const stand = await provider();
  stand.refuses = /./;
  const { api } = await serve({ ...DOCUMENTS, 'server.yaml': stand.settings() }, { env });
  await expect
    .poll(() => statusOf(api))
    .toMatchObject({ passagesToEmbed: 3, problems: [], note: expect.stringContaining('check model') });
});

test('a provider is left alone for as long as its Retry-After says', async () => {
  const stand = await provider();
  stand.behaviour = 'busy';
  const server = await serve({ ...DOCUMENTS, 'server.yaml': stand.settings() }, { env });
  stand.clock = server.clock;
  await expect.poll(() => stand.requests.length).toBe(1);
  stand.behaviour = 'fine';
  await indexedAfterRetries(server);
  expect(stand.requests[1].at - stand.requests[0].at).toBeGreaterThanOrEqual(2000);
});

test('after kill -9 embedding goes on where it was, and meanwhile a search also uses keywords', async () => {
  const stand = await provider();
  stand.answers = 3;
  const folder = folderOf({ 'knowledge/days.jsonl': entries(10), 'server.yaml': stand.settings() });
  const store = await newStore();
  const first = await spawnServer(folder, store, { env });
  await expect.poll(() => stand.requests.length).toBe(4);
  expect(await statusOf(first.api)).toMatchObject({ state: 'indexing', passages: 10, passagesToEmbed: 4 });
  stand.answers = Infinity;
  expect(await searcher(first.api)('9')).toMatchObject({
    mode: 'hybrid',
    note: expect.stringContaining('passages to go: 4'),
    data: expect.arrayContaining([expect.objectContaining({ heading: 'holiday 9' })]),
  });
  await first.kill();

  stand.requests.length = 0;
  await indexed((await spawnServer(folder, store, { env })).api);
  expect(stand.texts()).toHaveLength(4);
});
