import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { describe, expect, test } from 'vitest';
import { DAY } from '../support/clock.js';
import { docxOf, pdfOf } from '../support/documents.js';
import { folderOf } from '../support/files.js';
import { approve, ask, endpointOf, join, PEOPLE, project, REVISIONS, restOf } from '../support/projects.js';
import { newStore, POSTGRES, serve, spawnServer } from '../support/server.js';

const MIB = 2 ** 20;
const noise = (outputLength) => createHash('shake256', { outputLength }).update('seed').digest();
const doc = { type: 'file', required: true };
const read = { id: 'read', call: 'readFile', with: { id: '= input.doc.id' } };
const FILES = {
  'people.yaml': PEOPLE,
  'processes/sign.yaml': {
    code: 'sign',
    parameters: { doc },
    steps: [approve('boss', { by: { manager: true }, files: '= input.doc' })],
  },
  'projects/a.yaml': project(
    'a',
    [
      {
        id: 'read',
        parameters: { doc, more: { type: 'file', multiple: true } },
        steps: [read],
        output: { doc: '= input.doc', more: '= input.more.name', text: '= read.text' },
      },
      {
        id: 'sign',
        parameters: { doc },
        steps: [{ id: 'child', process: 'sign', with: { doc: '= input.doc' } }],
      },
      { id: 'asks', steps: [ask('q', { doc })], output: { name: '= q.doc.name' } },
    ],
    { runTools: true },
  ),
  'projects/b.yaml': project('b', []),
};
const { api, clock, database, sweep } = await serve({
  ...FILES,
  'server.yaml': { limits: { uploadBytes: MIB } },
});
const [sam, mia, eve] = [
  await api.account('sam', { projects: ['*'] }),
  await api.account('mia'),
  await api.account('eve', { projects: ['*'] }),
];
const rest = restOf(sam, 'a');
const sha = (bytes) => createHash('sha256').update(bytes).digest('hex');
const download = (caller, path) => fetch(caller.url + path, { headers: caller.headers });

describe.each(REVISIONS)('on %s', async (revision) => {
  const { call } = await join(revision, sam, endpointOf('a'));

  test("a file argument is an id, and the rest comes from the server's record", async () => {
    const [one, two] = [await rest.upload('\uFEFF合同\r\n', '合同.md'), await rest.upload('', 'empty')];
    expect(one).toEqual({
      id: expect.stringMatching(/^wf_/),
      name: '合同.md',
      mimeType: 'text/markdown',
      size: 11,
    });
    expect((await call('read', { doc: { id: one.id }, more: [{ id: two.id }] })).output).toEqual({
      doc: one,
      more: ['empty'],
      text: '合同\n',
    });
  });

  test("any other key, a path, a URL, Base64, an unknown id, or another project's or user's file is InvalidParams", async () => {
    const [own, foreign, others] = [
      await rest.upload('x'),
      await restOf(sam, 'b').upload('x'),
      await restOf(eve, 'a').upload('x'),
    ];
    const before = await rest.count();
    const ids = [
      '/tmp/a.txt',
      'http://127.0.0.1/a.txt',
      'eA==',
      `wf_${'0'.repeat(32)}`,
      foreign.id,
      others.id,
    ];
    for (const given of [
      { id: own.id, name: 'b.txt' },
      { path: '/tmp/a.txt' },
      '/tmp/a.txt',
      own.id,
      ...ids.map((id) => ({ id })),
    ])
      await expect(call('read', { doc: given })).rejects.toMatchObject({
        code: -32602,
        message: expect.stringContaining('doc'),
      });
    expect(await rest.count()).toBe(before);
  });

  test('create_upload gives an id, and a link that takes one file with no key', async () => {
    const { id, url } = await call('create_upload');
    await expect(call('read', { doc: { id } })).rejects.toMatchObject({ code: -32602 });
    const page = await fetch(url);
    expect([page.status, await page.text()]).toEqual([200, expect.stringContaining('<title>Upload a file')]);
    const drop = (body) => fetch(`${url}&fileName=dropped.txt&mimeType=`, { method: 'POST', body });
    expect((await drop(Buffer.alloc(MIB + 1))).status).toBe(413);
    expect(
      (await Promise.all([drop('dropped'), drop('dropped')])).map(({ status }) => status).sort(),
    ).toEqual([201, 404]);
    expect([(await fetch(url)).status, (await call('read', { doc: { id } })).output.text]).toEqual([
      404,
      'dropped',
    ]);
  });
});

test('a file is readable by its uploader, and by those who can see a run that holds it', async () => {
  const { id } = await rest.upload('text');
  const statuses = () =>
    Promise.all([sam, mia, eve].map(async (caller) => (await download(caller, `/api/files/${id}`)).status));
  expect(await statuses()).toEqual([200, 404, 404]);
  await rest.begin('sign', { doc: { id } });
  await expect
    .poll(async () => (await mia.must('get_running_tasks')).data[0]?.files)
    .toEqual([{ id, name: 'a.txt', mimeType: 'text/plain', size: 4 }]);
  expect(await statuses()).toEqual([200, 200, 404]);
  expect([
    (await mia.get(`/api/files/${id}/text`)).text,
    (await sam.get(`/api/workflows/b/files/${id}`)).code,
  ]).toEqual(['text', 'not_found']);
});

test('a question is answered with a file over REST', async () => {
  const { id } = await rest.upload('x', 'scan.png');
  expect((await rest.answer(await rest.begin('asks'), { doc: { id } })).output).toEqual({ name: 'scan.png' });
});

test('a download is the same bytes, as an attachment, whatever its name and type', async () => {
  const bytes = noise(600_000);
  const query = new URLSearchParams({ fileName: 'C:\\docs\\a"\r\nX: 名.html', mimeType: 'text/html' });
  const [{ id }] = (await rest.send('POST', `/files?${query}`, bytes)).body.data;
  const response = await download(rest, `/files/${id}`);
  expect(sha(Buffer.from(await response.arrayBuffer()))).toBe(sha(bytes));
  expect(Object.fromEntries(response.headers)).toMatchObject({
    'content-type': 'text/html',
    'content-disposition': expect.stringMatching(
      /^attachment; .*filename\*=UTF-8''a%22%20%20X%3A%20%E5%90%8D.html$/,
    ),
    'x-content-type-options': 'nosniff',
  });
  expect((await sam.get(`/api/files/${id}/text`)).detail).toMatch(/not UTF-8/);
});

test('readFile gives the text of a PDF or a Word document', async () => {
  for (const [name, bytes] of [
    ['terms.pdf', await pdfOf([[20, 'Terms'], 'Pay in 30 days.'])],
    ['terms.DOCX', await docxOf(['TITLE', 'Terms'], 'Pay in 30 days.')],
  ]) {
    const [{ id }] = (await rest.send('POST', `/files?fileName=${name}`, bytes)).body.data;
    expect((await sam.get(`/api/files/${id}/text`)).text).toBe('Terms\n\nPay in 30 days.');
  }
});

test('a repeated upload is stored once, and other bytes under its requestId are a conflict', async () => {
  const send = (body) => rest.send('POST', '/files?fileName=once&requestId=r', body);
  const [first, again, other] = [await send('a'), await send('a'), await send('b')];
  expect([again.body, other.status]).toEqual([first.body, 409]);
  expect(await database.query(`select 1 from signoff.files where name = 'once'`)).toHaveLength(1);
});

test.each([[{ 'Content-Length': 60 * MIB }], [{}]])(
  'a file over the limit is refused while it is still being sent (%j)',
  async (headers) => {
    const sending = request(`${rest.url}/files?fileName=huge`, {
      method: 'POST',
      agent: false,
      headers: { ...sam.headers, ...headers },
    });
    sending.write(Buffer.alloc(MIB + 1));
    const [response] = await once(sending, 'response');
    sending.on('error', () => {}).destroy();
    expect([
      response.statusCode,
      await database.query(`select 1 from signoff.files where name = 'huge'`),
    ]).toEqual([413, []]);
  },
);

test('the sweep deletes an old file that no run holds', async () => {
  const [unused, held] = [await rest.upload('x'), await rest.upload('x')];
  await rest.begin('read', { doc: { id: held.id } });
  await clock.advance(2 * DAY);
  const recent = await rest.upload('x');
  await sweep();
  const statuses = await Promise.all(
    [unused, held, recent].map(async ({ id }) => (await download(rest, `/files/${id}`)).status),
  );
  expect(statuses).toEqual([404, 200, 200]);
});

test.skipIf(!POSTGRES || process.platform !== 'linux')(
  "50 MiB up and down raise the server's peak memory by less than 100 MB",
  async () => {
    const server = await spawnServer(folderOf(FILES), await newStore());
    const kilobytes = (name) =>
      Number(readFileSync(`/proc/${server.child.pid}/status`, 'utf8').match(`${name}:\\s+(\\d+)`)[1]);
    const routes = restOf(server.api, 'a');
    const [before, bytes] = [kilobytes('VmRSS'), noise(50 * MIB)];
    const { id } = await routes.upload(bytes);
    expect(sha(Buffer.from(await (await download(routes, `/files/${id}`)).arrayBuffer()))).toBe(sha(bytes));
    const rise = ((kilobytes('VmHWM') - before) * 1024) / 1e6;
    console.log(`The peak rose by ${Math.round(rise)} MB.`);
    expect(rise).toBeLessThan(100);
  },
);
