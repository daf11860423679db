import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { getDocument, type PDFPageProxy } from 'pdfjs-dist/legacy/build/pdf.mjs';
import type { Block, Outline } from './outline.js';

const PDFJS = dirname(createRequire(import.meta.url).resolve('pdfjs-dist/package.json'));
/** In sizes of the body's type: the least of a heading, and the most between two lines of a paragraph. */
const HEADING_SIZE = 1.15;
const LINE_GAP = 1.7;
const LONGEST_HEADING = 120;
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\u3000-\u303f\uff00-\uffef]/u;

interface Line {
  text: string;
  size: number;
  y: number;
}

export async function readPdf(bytes: Buffer): Promise<Outline> {
  const pages = await pagesOf(bytes).catch((error: Error) => {
    throw new Error(
      error.name === 'PasswordException'
        ? 'The PDF has a password. Save it without one.'
        : 'The file is damaged, or is not a PDF. Export it again.',
    );
  });
  // A scanner may stamp a few words on a cover, which do not make the rest readable.
  const blank = pages.filter((lines) => lines.length === 0).length;
  if (blank > 0.75 * pages.length)
    throw new Error(
      `The PDF has no text on ${blank} of its ${pages.length} pages, as if scanned. Run it through OCR first.`,
    );
  return { blocks: blocksOf(pages.flat()) };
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
  let line: Line | undefined;
  for (const item of (await page.getTextContent()).items) {
    if (!('str' in item)) continue;
    if (item.str.trim()) {
      const size = Math.round(item.height);
      if (!line) {
        line = { text: '', size, y: item.transform[5] };
        lines.push(line);
      }
      line.size = Math.max(line.size, size);
    }
    if (line) line.text += item.str;
    if (item.hasEOL) line = undefined;
  }
  page.cleanup();
  return lines;
}

/** A PDF marks no headings. Short lines in type larger than the body's are taken for them, the largest first. */
function blocksOf(lines: Line[]): Block[] {
  const amounts = new Map<number, number>();
  for (const { size, text } of lines) amounts.set(size, (amounts.get(size) ?? 0) + text.length);
  const body = [...amounts].sort((a, b) => b[1] - a[1])[0]?.[0] ?? 0;
  const larger = [...amounts.keys()].filter((size) => size >= body * HEADING_SIZE).sort((a, b) => b - a);
  return paragraphsOf(lines).map(({ text, size }) => {
    const isHeading = larger.includes(size) && text.length <= LONGEST_HEADING;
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
    if (last?.size !== line.size || gap > line.size * (wraps ? 2.5 : LINE_GAP)) {
      paragraphs.push({ ...line, text });
      continue;
    }
    last.text += wraps ? text : ` ${text}`;
    last.y = line.y;
  }
  return paragraphs;
}
