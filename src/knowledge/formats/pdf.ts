import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { getDocument, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import { unique } from '../../base/values.js';
import { cut } from '../../base/wording.js';
import type { Block, Outline } from './outline.js';
import { type Line, withTables } from './pdf-tables.js';

const PDFJS = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
/** As multiples of the body's font size: the smallest heading, and the largest gap between lines of one paragraph. */
const HEADING_SIZE = 1.15;
const LINE_GAP = 1.7;
/** The smallest gap between two cells, as a multiple of the line's font size. */
const CELL_GAP = 1.5;
/** The share of a page's height, at the top and at the bottom, in which headers and footers are looked for. */
const MARGIN = 0.08;
const LONGEST_HEADING = 120;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\u3000-\u303f\uff00-\uffef]/u;

export async function readPdf(bytes: Buffer): Promise<Outline> {
  const pages = await pagesOf(bytes).catch((error: Error) => {
    throw new Error(
      error.name === 'PasswordException'
        ? 'The PDF has a password. Save it without one.'
        : 'The file is damaged, or is not a PDF. Export it again.',
    );
  });
  // A scanned PDF may still have a little text, such as a stamp on the cover, so most pages being blank is enough.
  const blank = blankPages(pages);
  const lack = `The PDF has no text on ${blank.length} of its ${pages.length} pages`;
  if (blank.length > 0.75 * pages.length)
    throw new Error(`${lack}, as if scanned. Run it through OCR first.`);
  const warning = `${lack} (${cut(blank.join(', '), 100)}). If they are scanned, run it through OCR.`;
  return { blocks: blocksOf(pages.flatMap(withTables)), warning: blank.length > 0 ? warning : undefined };
}

/** The numbers of the pages that hold nothing, or only a header or footer that most pages have. */
function blankPages(pages: Line[][]): number[] {
  const stampOf = ({ text }: Line): string => text.replace(/\d+/g, '0').trim();
  const counts = new Map<string, number>();
  for (const stamp of pages.flatMap((lines) => unique(lines.map(stampOf))))
    counts.set(stamp, (counts.get(stamp) ?? 0) + 1);
  const isStamp = (line: Line): boolean =>
    line.isInMargin && (counts.get(stampOf(line)) ?? 0) >= Math.max(2, pages.length / 2);
  return pages.flatMap((lines, index) => (lines.every(isStamp) ? [index + 1] : []));
}

async function pagesOf(bytes: Buffer): Promise<Line[][]> {
  // Chinese and Japanese fonts often name a character map and do not include it.
  const task = getDocument({
    data: new Uint8Array(bytes),
    cMapUrl: `${PDFJS}/cmaps/`,
    isEvalSupported: false,
    verbosity: 0,
  });
  try {
    const pdf = await task.promise;
    const pages: Line[][] = [];
    for (let number = 1; number <= pdf.numPages; number++)
      pages.push(await linesOf(await pdf.getPage(number)));
    return pages;
  } finally {
    await task.destroy();
  }
}

async function linesOf(page: PDFPageProxy): Promise<Line[]> {
  const lines: Line[] = [];
  const [, foot = 0, , top = 0] = page.view;
  let line: Line | undefined;
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    if (item.str.trim()) {
      const size = Math.round(item.height);
      const [, , , , left, y] = item.transform;
      if (!line) {
        const isInMargin = Math.min(y - foot, top - y) < MARGIN * (top - foot);
        line = { text: '', size, y, cells: [], isInMargin };
        lines.push(line);
      }
      line.size = Math.max(line.size, size);
      const last = line.cells.at(-1);
      const right = left + item.width;
      if (last && left - last.right < CELL_GAP * line.size) last.right = right;
      else line.cells.push({ text: '', left, right });
    }
    const cell = line?.cells.at(-1);
    if (cell) cell.text += item.str;
    if (line) line.text += item.str;
    if (item.hasEOL) line = undefined;
  }
  page.cleanup();
  return lines;
}

/** A PDF does not mark headings. Short lines in a larger font than the body count as headings, ranked by size. */
function blocksOf(lines: Line[]): Block[] {
  const amounts = new Map<number, number>();
  for (const { size, text } of lines) amounts.set(size, (amounts.get(size) ?? 0) + text.length);
  const body = [...amounts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
  const larger = [...amounts.keys()].filter((size) => size >= body * HEADING_SIZE).sort((a, b) => b - a);
  return paragraphsOf(lines).map(({ text, size, isTable }) => {
    const isHeading = !isTable && larger.includes(size) && text.length <= LONGEST_HEADING;
    return { text, level: isHeading ? larger.indexOf(size) + 1 : undefined };
  });
}

function paragraphsOf(lines: Line[]): Line[] {
  const paragraphs: Line[] = [];
  for (const line of lines) {
    const last = paragraphs.at(-1);
    const text = line.text.trim();
    // A line break may fall inside a Chinese word, where a space would hide the word from search.
    const wraps = UNSPACED.test(last?.text.at(-1) ?? '') && UNSPACED.test(text[0] ?? '');
    const gap = (last?.y ?? 0) - line.y;
    if (
      last?.size !== line.size ||
      last.isTable ||
      line.isTable ||
      gap > line.size * (wraps ? 2.5 : LINE_GAP)
    ) {
      paragraphs.push({ ...line, text });
      continue;
    }
    last.text += wraps ? text : ` ${text}`;
    last.y = line.y;
  }
  return paragraphs;
}
