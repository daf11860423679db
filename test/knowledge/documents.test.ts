import { expect, test } from 'vitest';
import { docxOf, pdfOf } from '../support/documents.js';
import { folderOf } from '../support/files.js';
import { DOCUMENTS, headings, indexed, put, searcher, statusOf } from '../support/knowledge.js';
import { run, serve } from '../support/server.js';

const BY_KEYWORD = { knowledge: { embeddings: { provider: 'none' } }, limits: { documentBytes: 50_000 } };
const found = async (api, query) => headings((await searcher(api)(query, { mode: 'keyword' })).data);

test('a bad document in the folder is reported by name, and the rest are indexed', async () => {
  const folder = folderOf({
    'server.yaml': BY_KEYWORD,
    'knowledge/good.docx': await docxOf(['HEADING_1', 'Parking'], 'Bicycles go in the yard.'),
    'knowledge/empty.md': '',
    'knowledge/huge.txt': 'word '.repeat(20_000),
    'knowledge/part.pdf': await pdfOf(['Typed'], [], []),
    'knowledge/scan.pdf': await pdfOf([]),
  });
  const { api, logs } = await serve(folder);
  await indexed(api);
  expect(await statusOf(api)).toMatchObject({
    documents: 2,
    problems: [
      { source: 'empty.md', problem: 'The document is empty.' },
      { source: 'huge.txt', problem: expect.stringContaining('documentBytes') },
      { source: 'part.pdf', problem: expect.stringContaining('no text on 2 of its 3 pages (2, 3)') },
      { source: 'scan.pdf', problem: expect.stringContaining('OCR') },
    ],
  });
  expect(await found(api, 'bicycle')).toEqual(['Parking']);
  expect((await api.must('list_knowledge_documents')).data).toMatchObject([
    { source: 'good.docx' },
    { source: 'part.pdf' },
  ]);
  const check = run(['check', '--config', folder]);
  expect(await check.exited).toBe(0);
  for (const output of [logs.join(), check.output])
    expect(output).toContain('knowledge/part.pdf is indexed in part');
  for (const name of ['empty.md', 'huge.txt', 'scan.pdf']) {
    for (const output of [logs.join(), check.output])
      expect(output).toContain(`knowledge/${name} is not indexed`);
  }
});

test('a document is added, replaced and deleted over REST, and a bad one leaves the one before it', async () => {
  const server = await serve({ ...DOCUMENTS, 'server.yaml': BY_KEYWORD });
  const { api } = server;
  const saved = await put(api, 'hr/停车.pdf', await pdfOf([[20, 'Parking'], 'Bicycles go in the yard.']));
  expect(saved.body).toMatchObject({ source: 'hr/停车.pdf', title: 'Parking', searchable: true });
  const refused = await put(api, 'hr/停车.pdf', await pdfOf([]));
  expect([refused.status, refused.body.detail]).toEqual([400, expect.stringMatching(/停车.pdf.*OCR/)]);
  expect((await put(api, 'hr/停车.pdf', Buffer.alloc(50_001))).status).toBe(413);
  await server.reload();
  expect(await found(api, 'bicycle')).toEqual(['Parking']);

  const replaced = await put(
    api,
    'hr/停车.pdf',
    await pdfOf([[20, 'Parking'], 'Scooters go in the cellar.']),
  );
  expect(replaced.body.documentId).toBe(saved.body.documentId);
  expect([await found(api, 'bicycle'), await found(api, 'scooter')]).toEqual([[], ['Parking']]);

  const path = `/api/knowledge/documents/${encodeURIComponent('hr/停车.pdf')}`;
  expect([(await api.send('DELETE', path)).status, (await api.send('DELETE', path)).status]).toEqual([
    200, 404,
  ]);
  expect(await found(api, 'scooter')).toEqual([]);
});

test("the API cannot change the folder's documents, and writing takes knowledge.write", async () => {
  const { api } = await serve({ ...DOCUMENTS, 'people.yaml': { users: [{ id: 'sam' }] } });
  expect((await put(api, 'handbook.md', 'Mine.')).status).toBe(409);
  expect((await api.send('DELETE', '/api/knowledge/documents/handbook.md')).status).toBe(409);
  expect((await put(await api.account('sam'), 'a.md', 'Mine.')).status).toBe(403);
  const writer = await api.account('sam', { permissions: ['knowledge.write'] });
  expect((await put(writer, 'a.md', 'Mine.')).status).toBe(200);
});

test('a long document is taken at once, and added in the background, which a search says', async () => {
  const { api } = await serve({ 'server.yaml': BY_KEYWORD });
  const rows = Array.from({ length: 500 }, (_, row) => `part${row},${row}`);
  expect((await put(api, 'parts.csv', ['name,stock', ...rows].join('\n'))).body.searchable).toBe(false);
  const note = async () => (await searcher(api)('part499', { mode: 'keyword' })).note;
  expect(await note()).toMatch(/still being read/);
  await indexed(api);
  expect(await note()).toBeUndefined();
  expect([(await statusOf(api)).passages, await found(api, 'part499')]).toEqual([500, ['part499']]);
});
