import { expect, test } from 'vitest';
import { DOCUMENTS, headings, indexed, provider, put, searcher } from '../support/knowledge.js';
import { serve } from '../support/server.js';

test('semantic search finds by meaning, honours the threshold, and falls back on keywords with a note', async () => {
  const stand = await provider();
  const settings = stand.settings({ timeoutSeconds: 2 });
  const { api, logs } = await serve({ ...DOCUMENTS, 'server.yaml': settings }, { env: { KEY: 'sk-secret' } });
  const search = searcher(api);
  await indexed(api);
  expect(stand.requests[0]).toMatchObject({
    url: '/v1/embeddings',
    key: 'Bearer sk-secret',
    model: 'm',
    input: { length: 2 },
  });
  expect(await search('vacation')).toEqual({
    mode: 'semantic',
    data: [
      {
        documentId: 1,
        title: 'Handbook',
        source: 'handbook.md',
        heading: 'Time off',
        content: 'Book a holiday early.',
        score: expect.closeTo(1),
      },
    ],
  });
  const vague = await search('bill bill computer', { threshold: 0.95 });
  expect([vague.data, headings(vague.nearest)]).toEqual([[], ['Money', 'kit', 'Time off']]);
  const both = await search('vacation encrypted', { mode: 'hybrid', count: 2 });
  expect(headings(both.data).sort()).toEqual(['Time off', 'kit']);

  for (const [behaviour, cause] of [
    ['down', 'answered 500'],
    ['garbled', 'did not give one vector'],
    ['silent', 'did not answer in 2 s'],
    ['busy', 'has asked for a pause'],
  ]) {
    stand.behaviour = behaviour;
    const found = await search('invoices');
    expect(found).toMatchObject({ mode: 'keyword', data: [{ heading: 'Money' }] });
    expect(found.note).toContain(cause);
    expect(found.note + logs.join()).not.toContain('sk-secret');
  }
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

test('a search returns as many passages as it is asked for, beyond what an index scan keeps, and past deleted ones', async () => {
  const stand = await provider();
  const rows = Array.from({ length: 120 }, (_, row) => `{"text":"${'holiday '.repeat(row + 1)}invoice"}`);
  const files = { 'knowledge/many.jsonl': rows.join('\n'), 'server.yaml': stand.settings({ batchSize: 10 }) };
  const { api, database } = await serve(files, { env: { KEY: 'k' } });
  await indexed(api);
  const scores = (await searcher(api)('vacation', { count: 100, threshold: 0 })).data.map(
    ({ score }) => score,
  );
  expect(scores).toHaveLength(100);
  expect(scores).toEqual(scores.toSorted((a, b) => b - a));

  await put(api, 'near.jsonl', Array.from({ length: 600 }, (_, row) => `{"text":"${row}"}`).join('\n'));
  await indexed(api);
  // The index keeps equal vectors as one entry.
  await database.query(
    `update signoff.passages set embedding = array[random(), random(), 9, random()]::vector where content !~ 'holiday'`,
  );
  await api.send('DELETE', '/api/knowledge/documents/near.jsonl');
  expect((await searcher(api)('computer', { count: 5, threshold: 0 })).data).toHaveLength(5);
});
