import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { cutDocument } from '../../src/knowledge/passages.js';
import { writeFiles } from '../support/files.js';
import { cleanUp, serve } from '../support/server.js';

const TOPICS = [/holiday|vacation/g, /invoice|bill/g, /laptop|computer/g];

/** Stands in for an OpenAI-compatible API. A text's vector counts its topics. */
async function provider() {
  const stand = { requests: [], mood: 'fine' };
  const server = createServer(async (request, response) => {
    const body = await json(request);
    stand.requests.push({ ...body, url: request.url, key: request.headers.authorization });
    if (stand.mood === 'down') response.writeHead(500).end('the key sk-secret is over its quota');
    if (stand.mood !== 'fine') return;
    const vector = (text) =>
      Array.from(
        { length: body.dimensions ?? 4 },
        (_, axis) => text.match(TOPICS[axis] ?? '$^')?.length ?? 0.01,
      );
    response.end(
      JSON.stringify({
        data: body.input.map((text, index) => ({ index, embedding: vector(text) })).reverse(),
      }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanUp(() => server.close().closeAllConnections());
  const embeddings = {
    provider: 'openai',
    url: `http://127.0.0.1:${server.address().port}/v1/`,
    apiKey: '${KEY}',
    model: 'm',
    batchSize: 2,
  };
  return Object.assign(stand, {
    settings: (more) => ({ knowledge: { embeddings: { ...embeddings, ...more } } }),
  });
}

const DOCUMENTS = {
  'knowledge/handbook.md':
    '# Handbook\n## Time off\nBook a holiday early.\n## Money\nSend each invoice to finance.',
  'knowledge/it/kit.txt': 'Every laptop is encrypted.',
};
const env = { KEY: 'sk-secret' };
const searcher = (api) => (query, more) => api.must('search_knowledge_base', { query, ...more });
const embedded = (search) => expect.poll(async () => (await search('vacation')).mode).toBe('semantic');
const headings = (passages) => passages.map((passage) => passage.heading);

test('semantic search finds by meaning, honours the threshold, and falls back on keywords with a note', async () => {
  const stand = await provider();
  const { api, logs } = await serve(
    { ...DOCUMENTS, 'server.yaml': stand.settings({ timeoutSeconds: 2 }) },
    { env },
  );
  const search = searcher(api);
  await embedded(search);
  expect(stand.requests[0]).toMatchObject({
    url: '/v1/embeddings',
    key: 'Bearer sk-secret',
    model: 'm',
    input: { length: 2 },
  });
  expect((await search('vacation')).data).toEqual([
    {
      documentId: 1,
      title: 'Handbook',
      source: 'handbook.md',
      heading: 'Time off',
      content: 'Book a holiday early.',
      score: expect.closeTo(1),
    },
  ]);
  const vague = await search('bill bill computer', { threshold: 0.95 });
  expect([vague.data, headings(vague.nearest)]).toEqual([[], ['Money', 'kit', 'Time off']]);
  expect(headings((await search('vacation encrypted', { mode: 'hybrid', count: 2 })).data).sort()).toEqual([
    'Time off',
    'kit',
  ]);

  for (const [mood, cause] of [
    ['down', 'answered 500'],
    ['silent', 'did not answer in 2 s'],
  ]) {
    stand.mood = mood;
    expect(await search('invoices')).toMatchObject({
      mode: 'keyword',
      note: expect.stringContaining(cause),
      data: [{ heading: 'Money' }],
    });
  }
  expect(logs.join()).not.toContain('sk-secret');
});

test('only what changed is embedded again, and a change of dimensions embeds everything', async () => {
  const stand = await provider();
  stand.mood = 'down';
  const server = await serve({ ...DOCUMENTS, 'server.yaml': stand.settings() }, { env });
  expect((await searcher(server.api)('holiday')).note).toMatch(/passages to go: 3/);
  stand.mood = 'fine';
  await embedded(searcher(server.api));

  stand.requests.length = 0;
  writeFiles(server.folder, {
    'knowledge/handbook.md': DOCUMENTS['knowledge/handbook.md'].replace('finance', 'accounts'),
  });
  rmSync(join(server.folder, 'knowledge/it'), { recursive: true });
  await server.reload();
  await embedded(searcher(server.api));
  expect(stand.requests.flatMap(({ input }) => input).filter((text) => text !== 'vacation')).toEqual([
    'Handbook\nMoney\nSend each invoice to accounts.',
  ]);
  expect((await server.api.must('list_knowledge_documents')).total).toBe(1);

  await server.close();
  writeFiles(server.folder, { 'server.yaml': stand.settings({ dimensions: 3072 }) });
  const { api, database } = await serve(server.folder, { env, store: server.store });
  await embedded(searcher(api));
  expect(headings((await searcher(api)('bill')).data)).toEqual(['Money']);
  const [{ indexdef }] = await database.query(
    `select indexdef from pg_indexes where indexname = 'passages_by_vector_3072'`,
  );
  expect(indexdef).toMatch(/hnsw.*halfvec/);
});

test('keyword search stems, weighs rare words, reads Chinese and Japanese, and takes any text as words', async () => {
  const { api } = await serve({
    'knowledge/a.md':
      '# A\n## Common\nrequest request request\n## Rare\nA request about parking.\n## Other\nAnother request.',
    'knowledge/b.md': '# B\n## 报销\n差旅费用报销需要提供发票。\n## 休暇\n有給休暇は上司の承認が必要です。',
  });
  const best = async (query) => (await searcher(api)(query, { mode: 'keyword' })).data[0]?.heading;
  expect([
    await best('requests for PARKED cars'),
    await best('发票'),
    await best('怎么报销差旅费'),
    await best('上司の承認'),
  ]).toEqual(['Rare', '报销', '报销', '休暇']);
  for (const query of ["'); drop table x; --", '!&|:*\\', 'the', "o'clock"])
    expect(await best(query)).toBeUndefined();
});

test('a document is cut at its headings and sentences, and loses no text', () => {
  const cut = (text) => cutDocument({ source: 'x/notes.md', text, markdown: true });
  expect(cut('---\ntitle: "Named"\n---\nIntro.\n\nPart\n----\n### Deep\n```\n# code\n```')).toEqual({
    title: 'Named',
    summary: 'Intro.',
    passages: [
      { heading: 'Named', content: 'Intro.' },
      { heading: 'Part > Deep', content: '```\n# code\n```' },
    ],
  });
  for (const text of ['这是一句话。'.repeat(500), '😀'.repeat(1500)]) {
    const contents = cut(text).passages.map((passage) => passage.content);
    expect(contents.join('')).toBe(text);
    expect(
      contents.filter(
        (content) => content.length > 1000 || !content.isWellFormed() || !content.endsWith(text.at(-1)),
      ),
    ).toEqual([]);
  }
});
