import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { formatProblem } from '../../src/base/problems.js';
import { decodeText, fileText, linesOf } from '../../src/base/text-encoding.js';
import { loadConfig } from '../../src/config/load.js';
import { folderOf } from '../support/files.js';
import { bpmn } from '../support/model.js';
import { project } from '../support/projects.js';
import { serve, spec } from '../support/server.js';

const marked = (text, encoding) => iconv.encode(text, encoding, { addBOM: true });
const load = (files) => loadConfig(folderOf(files), spec, { env: {} });
const named = (name) =>
  bpmn('start > a > end').replace('<userTask id="a"', `<userTask name="${name}" id="a"`);
const { api } = await serve({
  'projects/a.yaml': project('a', [{ id: 'go', steps: [{ id: 's', set: { a: 1 } }] }]),
});

test.each([
  ['Zürich', marked('Zürich', 'utf-8'), undefined],
  ['Zürich', marked('Zürich', 'utf-16le'), undefined],
  ['Zürich', marked('Zürich', 'utf-16be'), 'windows-1252'],
  ['7,20 €', iconv.encode('7,20 €', 'windows-1252'), 'Windows-1252'],
  ['成都', iconv.encode('成都', 'gbk'), 'gb2312'],
])('%s is read by its byte order mark, or else by what is declared (%#)', (text, bytes, declared) => {
  expect(decodeText(bytes, declared)).toBe(text);
});

test.each([
  [Buffer.from('Zürich', 'latin1'), undefined, 'not UTF-8 text. Save it as UTF-8, or declare its encoding.'],
  [Buffer.from('成都').subarray(0, 4), undefined, 'not UTF-8 text'],
  [Buffer.from([0x81, 0x20]), 'gbk', 'not GBK text. Save it as UTF-8.'],
  [marked('😀', 'utf-16le').subarray(0, 4), undefined, 'not UTF-16LE text'],
  [Buffer.from('plain', 'utf16le'), undefined, 'NUL bytes'],
  [marked('plain', 'utf-32le'), undefined, 'NUL bytes'],
  [Buffer.from('plain'), 'klingon', 'The encoding "klingon" is unknown'],
  [Buffer.from('plain'), 'iso-2022-kr', 'is unknown'],
])('bytes that do not fit are refused, and not replaced (%#)', (bytes, declared, cause) => {
  expect(() => fileText(bytes, declared)).toThrow(cause);
});

test('a line may be cut anywhere between two chunks', async () => {
  const lines = [];
  for await (const line of linesOf([...Buffer.from('é\n\n成\u2028都')].map((byte) => Buffer.of(byte))))
    lines.push(line);
  expect(lines).toEqual(['é', '', '成\u2028都']);
});

test('a config folder may be saved as UTF-16', async () => {
  const { people } = await load({ 'people.yaml': marked('users:\r\n  - id: renée\r\n', 'utf-16le') });
  expect(people).toMatchObject([{ id: 'renée' }]);
});

test.each([
  ['p.bpmn', { 'processes/p.bpmn': Buffer.from(named('Prüfung'), 'latin1') }],
  [
    'part.yaml',
    {
      'connections.yaml': 'connections: { erp: { openapi: erp.yaml, url: "http://127.0.0.1" } }',
      'erp.yaml': 'openapi: 3.0.3\npaths:\n  /: { $ref: part.yaml }',
      'part.yaml': Buffer.from('get: { operationId: a, summary: Prüfung }', 'latin1'),
    },
  ],
])('%s with bytes of another encoding is refused by name', async (name, files) => {
  const { problems } = await load(files).catch((error) => error);
  expect(problems?.map(formatProblem)).toEqual([
    expect.stringMatching(`${name}.*not UTF-8 text. Save it as UTF-8`),
  ]);
});

test.each([
  ['POST', '/api/processes', 'application/xml', named('Prüfung').replace(/^<\?xml.*/, '')],
  [
    'PUT',
    '/api/workflows/b/draft',
    'application/yaml',
    'id: b\nname: Prüfung\nentrypoints: [{ id: e, steps: [{ id: s, set: {} }] }]',
  ],
  ['PUT', '/api/users/u', 'application/json', '{"name": "Prüfung"}'],
  ['PUT', '/api/knowledge/documents/a.csv', 'text/csv', 'dish,price\nKäsespätzle,7 €'],
  ['PUT', '/api/knowledge/documents/a.html', 'text/html', '<p>Käsespätzle'],
])('%s %s takes another encoding only if it is declared', async (method, path, type, text) => {
  const send = (parameter) =>
    api.send(method, path, iconv.encode(text, 'windows-1252'), { 'Content-Type': type + parameter });
  expect((await send('')).body.detail).toMatch(/not (JSON in )?UTF-8/);
  expect((await send('; charset="windows-1252"')).status).toBeLessThan(300);
});

test('a document and an uploaded file are read in their declared encoding', async () => {
  const bytes = iconv.encode('city,approver\n成都,财务主管', 'gbk');
  await api.send('PUT', '/api/knowledge/documents/b.csv', bytes, { 'Content-Type': 'text/csv; charset=gbk' });
  expect(
    JSON.stringify(await api.must('search_knowledge_base', { query: '成都', mode: 'keyword' })),
  ).toContain('approver: 财务主管');
  const { body } = await api.send(
    'POST',
    '/api/workflows/a/files?fileName=b.csv&mimeType=text/csv;charset=gbk',
    bytes,
  );
  expect((await api.get(`/api/files/${body.data[0].id}/text`)).text).toBe('city,approver\n成都,财务主管');
});

test('a user id in a header is UTF-8', async () => {
  const caller = (id) => api.with({ 'X-Signoff-User': id }).get('/api/me');
  expect([await caller('ren%C3%A9e'), await caller('ren%E9e')]).toMatchObject([
    { userId: 'renée' },
    { detail: expect.stringContaining('in UTF-8') },
  ]);
});
