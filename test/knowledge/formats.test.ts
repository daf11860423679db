import iconv from 'iconv-lite';
import { expect, test } from 'vitest';
import { outlineOf } from '../../src/knowledge/formats/index.js';
import { cutDocument } from '../../src/knowledge/passages.js';
import { docxOf, pdfOf } from '../support/documents.js';

const cut = async (name, content) => cutDocument(name, await outlineOf(name, Buffer.from(await content)));
const read = async (name, content) => {
  const { title, passages } = await cut(name, content);
  return [title, ...passages.map(({ heading, content }) => `${heading}: ${content}`)];
};

const TRAVEL = ['Travel', 'Hotels: A room may cost 160 euros a night.', 'Rail: Take the train.'];
const MARKDOWN = '# Travel\n\n## Hotels\nA room may cost 160 euros a night.\n\n## Rail\nTake the train.\n';
const HTML = `<title>Intranet</title><style>p { color: red }</style><nav>Home</nav><h1>Travel</h1>
  <h2>Hotels</h2><p>A room may cost <b>160&#32;euros</b>
  a night.<script>track()</script><h2>Rail</h2><div>Take the train.</div>`;

test.each([
  ['a.md', MARKDOWN],
  ['A.MD', `\uFEFF${MARKDOWN.replaceAll('\n', '\r\n')}`],
  ['a.markdown', MARKDOWN.replace('# Travel', '---\nTitle: Travel\ntags: [x]\n---')],
  ['a.html', HTML],
  ['a.htm', iconv.encode(HTML, 'utf-16')],
  [
    'a.pdf',
    pdfOf(
      [[24, 'Travel'], [16, 'Hotels'], 'A room may cost', '160 euros a night.'],
      [[16, 'Rail'], 'Take the train.'],
    ),
  ],
  [
    'a.docx',
    docxOf(
      ['TITLE', 'Travel'],
      ['HEADING_1', 'Hotels'],
      'A room may cost 160 euros a night.',
      ['HEADING_1', 'Rail'],
      'Take the train.',
    ),
  ],
])('%s gives the same passages as every other format', async (name, content) => {
  expect(await read(name, content)).toEqual(TRAVEL);
});

const CSV = 'Question,Answer\nHotels?,"Up to 160, or ""more"""\nRail?,Take the train\n';

test.each([
  ['plain', 'faq.csv', CSV],
  ['with a BOM and CRLF', 'faq.csv', `\uFEFF${CSV.replaceAll('\n', '\r\n')}`],
  ['with semicolons', 'faq.csv', CSV.replace(/,(?! )/g, ';')],
  ['with a declared separator', 'faq.csv', `sep=|\n${CSV.replace(/,(?! )/g, '|')}`],
  ['in a code block', 'faq.csv', `\`\`\`csv\n${CSV}\`\`\`\n`],
  ['with tabs', 'faq.tsv', CSV.replace(/,(?! )/g, '\t')],
  ['with a title and empty rows', 'faq.csv', `Travel questions,\n,\n${CSV.replace('\nRail', '\n\n,\nRail')}`],
  [
    'as JSON Lines',
    'faq.jsonl',
    '{"Question":"Hotels?","Answer":"Up to 160, or \\"more\\""}\r\n\r\n{"Question":"Rail?","Answer":"Take the train"}',
  ],
])('a table %s gives one entry a row', async (_, name, content) => {
  expect(await read(name, content)).toEqual([
    'faq',
    'Hotels?: Question: Hotels?\nAnswer: Up to 160, or "more"',
    'Rail?: Question: Rail?\nAnswer: Take the train',
  ]);
});

test('a row of a table and an item of a list each stay on a line', async () => {
  const rows = [
    ['City', 'Limit'],
    ['Paris', '230'],
  ];
  expect(await read('a.docx', docxOf({ rows }))).toEqual(['a', 'a: City | Limit\nParis | 230']);
  expect(await read('a.html', '<ul><li><p>One<li>Two</ul>')).toEqual(['a', 'a: - One\n- Two']);
});

const SCANNED = [{ cells: ['Scanned with a phone'], y: 20 }];
const RATES = ['London: City: London\nHotel: 200\nMeals: 50', 'Paris: City: Paris\nHotel: 180\nMeals: 40'];
const FACTS = 'a: Report: Rates\nDate: 2026';

test.each([
  ['a.csv', ',Hotel\nLondon,200\nParis,180', ['London: London\nHotel: 200', 'Paris: Paris\nHotel: 180']],
  ['a.csv', 'Report,Rates\nDate,2026\n\nCity,Hotel,Meals\nLondon,200,50\nParis,180,40', [FACTS, ...RATES]],
  [
    'a.csv',
    'Report,Rates,\nDate,2026,\n,,\nCity,Hotel,Meals\nLondon,200,50\nParis,180,40',
    [FACTS, ...RATES],
  ],
  ['a.csv', 'Report,Rates\nDate,2026\nCity,Hotel,Meals\nLondon,200,50\nParis,180,40', [FACTS, ...RATES]],
  ['a.csv', 'City,Hotel,\n\nRome,150,9', ['Rome: City: Rome\nHotel: 150\n9']],
  ['a.tsv', 'Q\tA\n"Remote" work?\tYes', ['"Remote" work?: Q: "Remote" work?\nA: Yes']],
  ['a.csv', 'a,b,c\n27" wide,"Pro" stand, "x, y"', ['27" wide: a: 27" wide\nb: "Pro" stand\nc: x, y']],
  ['a.jsonl', '{"id":1234567890123456789}', ['1234567890123456789: id: 1234567890123456789']],
  [
    'a.pdf',
    pdfOf([
      { cells: ['City', 'Hotel', 'Meals'] },
      { cells: ['London', '200', '50'] },
      { cells: ['Paris', '', '40'] },
      'In euros.',
    ]),
    ['a: City | Hotel | Meals\nLondon | 200 | 50\nParis | | 40\n\nIn euros.'],
  ],
  [
    'a.html',
    '<table><tr><th colspan=2>Place<th>Hotel<tr><td rowspan=2>London<td>A<td rowspan=2>200<tr><td>B</table>',
    ['a: Place | | Hotel\nLondon | A | 200\nLondon | B | 200'],
  ],
])('each value of a table stays under its own column: %s %#', async (name, content, passages) => {
  expect(await read(name, content)).toEqual(['a', ...passages]);
});

test.each([
  ['a.md', '<script> tags are banned.\n\n## Leave\nTen', ['a', 'a: <script> tags are banned.', 'Leave: Ten']],
  ['a.md', '<!-- to do\n\n## Leave\nTen', ['a', 'a: <!-- to do', 'Leave: Ten']],
  ['a.md', '<script>\n\ntrack()\n</script>\n\nTen', ['a', 'a: Ten']],
  ['a.md', '---\ntitle: *Draft* policy\n---\nTen', ['*Draft* policy', '*Draft* policy: Ten']],
  ['a.html', '<p>caf\uFFFD', ['a', 'a: caf\uFFFD']],
  ['a.html', '10<sup>3</sup> on the 1<sup>st</sup>', ['a', 'a: 10^3 on the 1st']],
  ['a.html', '<p style="color:red; display: none">Old<p>New', ['a', 'a: New']],
  ['a.html', '<h2><div>Sick</div><div>leave</div></h2>Ten', ['a', 'Sick leave: Ten']],
])('markup hides and changes nothing that a reader sees: %s %j', async (name, content, passages) => {
  expect(await read(name, content)).toEqual(passages);
});

test('a page with very many unclosed tags is read to its end', async () => {
  const { blocks } = await outlineOf('a.html', Buffer.from(`${'<font>a<br>'.repeat(60_000)}<h2>End</h2>`));
  expect(blocks.at(-1)).toEqual({ text: 'End', level: 2 });
});

test('a web page is read in the encoding that it declares', async () => {
  const page = iconv.encode('<meta charset="gb2312"><h1>报销</h1>需要发票。', 'gbk');
  expect(await read('a.html', page)).toEqual(['报销', '报销: 需要发票。']);
});

test.each([
  ['a.md', '', 'is empty'],
  ['a.txt', ' \n\n', 'is empty'],
  ['a.html', '<script>app()</script>', 'is empty'],
  ['a.txt', iconv.encode('报销', 'gbk'), 'Save it as UTF-8'],
  ['a.html', iconv.encode('<p>报销', 'gbk'), 'Save it as UTF-8'],
  ['a.html', Buffer.concat([Buffer.from('<p>\uFFFD'), iconv.encode('报销', 'gbk')]), 'Save it as UTF-8'],
  ['a.pdf', 'not a PDF', 'is damaged, or is not a PDF'],
  ['a.pdf', pdfOf([], []), 'no text on 2 of its 2 pages, as if scanned'],
  ['a.pdf', pdfOf(SCANNED, SCANNED, SCANNED), 'no text on 3 of its 3 pages, as if scanned'],
  ['a.docx', 'not a ZIP', 'is not a Word document'],
  ['a.csv', 'a,b\n', 'a header and no rows'],
  ['a.csv', 'a,b\n1,2\n3,"4\n5,6', 'Row 3 has a quote'],
  ['a.jsonl', '{"a":1}\n{"a":', 'Line 2 is not JSON'],
  ['a.xlsx', 'x', 'takes only .md'],
])('%s is refused with its cause: %#', async (name, content, cause) => {
  await expect(cut(name, content)).rejects.toThrow(cause);
});

test('a document is cut at its headings and sentences, and loses no text', async () => {
  expect(
    await cut('x/a.md', '---\ntitle: "Named"\n---\nIntro.\n\nPart\n----\n### Deep\n```\n# code\n```\n## End'),
  ).toEqual({
    title: 'Named',
    summary: 'Intro.',
    passages: [
      { heading: 'Named', content: 'Intro.' },
      { heading: 'Part > Deep', content: '```\n# code\n```' },
      { heading: 'End', content: 'End' },
    ],
  });
  for (const text of ['这是一句话。'.repeat(500), '😀'.repeat(1500)]) {
    const contents = (await cut('a.txt', text)).passages.map((passage) => passage.content);
    expect(contents.join('')).toBe(text);
    const isSound = (content) =>
      Buffer.byteLength(content) <= 1000 && content.isWellFormed() && content.endsWith(text.at(-1));
    expect(contents.filter((content) => !isSound(content))).toEqual([]);
  }
});
