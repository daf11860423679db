import { basename, extname } from 'node:path';
import { digest } from '../base/values.js';
import { cut } from '../base/wording.js';
import { outlineOf } from './formats/index.js';
import type { Block, Outline } from './formats/outline.js';

/** By `sizeOf`. It comes to about 250 tokens, so that with its headings a passage fits a window of 512. */
const LARGEST_PASSAGE = 1000;
const LONGEST_HEADING = 200;
const LONGEST_SUMMARY = 200;

export interface Passage {
  /** The headings above it, below the title, joined by " > ". */
  heading: string;
  content: string;
}

export interface CutDocument {
  title: string;
  summary: string;
  passages: Passage[];
}

/** Cuts a document at its headings, and a long section at paragraphs, sentences and lines. */
export function cutDocument(source: string, outline: Outline): CutDocument {
  const named = outline.title ?? outline.blocks.find((block) => block.level === 1)?.text;
  const title = clip(named ?? basename(source, extname(source)), LONGEST_HEADING);
  const passages = sectionsOf(outline.blocks, named).flatMap(({ path, paragraphs }) => {
    const heading = clip(path.filter((name) => name && name !== named).join(' > ') || title, LONGEST_HEADING);
    return pack(paragraphs.join('\n\n')).map((content) => ({ heading, content }));
  });
  return { title, summary: clip(passages[0]?.content ?? '', LONGEST_SUMMARY), passages };
}

function clip(text: string, length: number): string {
  return cut(text.replace(/\s+/g, ' '), length);
}

interface Section {
  /** A heading for each level. */
  path: string[];
  paragraphs: string[];
}

function sectionsOf(blocks: Block[], title: string | undefined): Section[] {
  let current: Section = { path: [], paragraphs: [] };
  const sections = [current];
  for (const [index, { level, text }] of blocks.entries()) {
    if (!level) {
      current.paragraphs.push(text);
      continue;
    }
    const above = Array.from({ length: level - 1 }, (_, depth) => current.path[depth] ?? '');
    // A heading with nothing under it is in no passage's path, and would be lost.
    const next = blocks[index + 1];
    const isBare = next ? (next.level ?? Infinity) <= level && text !== title : true;
    current = { path: [...above, text], paragraphs: isBare ? [text] : [] };
    sections.push(current);
  }
  return sections;
}

/** Bytes follow tokens more closely than characters do: a Chinese character is three, and most of a token. */
function sizeOf(text: string): number {
  return Buffer.byteLength(text);
}

/** Ever finer places to cut. Each keeps its separator, so the pieces join back to the text. */
const CUTS = [/(?<=\n\n)/, /(?<=[.!?]\s|[。！？；])/, /(?<=\n)/, /(?<=[\s，、])/, /(?:)/u];

function pieces(text: string, level = 0): string[] {
  const seam = CUTS[level];
  return sizeOf(text) <= LARGEST_PASSAGE || !seam
    ? [text]
    : text.split(seam).flatMap((piece) => pieces(piece, level + 1));
}

function pack(text: string): string[] {
  const packed: string[] = [];
  let current = '';
  let size = 0;
  for (const piece of pieces(text)) {
    if (size + sizeOf(piece) > LARGEST_PASSAGE) {
      packed.push(current);
      current = '';
      size = 0;
    }
    current += piece;
    size += sizeOf(piece);
  }
  return [...packed, current].map((passage) => passage.trim()).filter(Boolean);
}

/** Few enough that one insert holds up the embedded database's other queries only briefly. */
const PASSAGES_PER_INSERT = 50;

/** A document as it goes into SQL. Its parts are strings already, so the server's thread only passes them on. */
export interface PreparedDocument {
  title: string;
  summary: string;
  warning?: string;
  /** Of every passage, joined by commas. */
  hashes: string;
  /** JSON lists of passages. */
  batches: string[];
}

export async function prepare(source: string, bytes: Buffer): Promise<PreparedDocument> {
  const outline = await outlineOf(source, bytes);
  const { title, summary, passages } = cutDocument(source, outline);
  const hashed = passages.map((passage) => ({ ...passage, hash: digest([title, passage]) }));
  const batches: string[] = [];
  for (let start = 0; start < hashed.length; start += PASSAGES_PER_INSERT) {
    const rows = hashed.slice(start, start + PASSAGES_PER_INSERT).map((passage) => ({
      ...passage,
      headwords: wordsOf(`${title} ${passage.heading}`),
      words: wordsOf(passage.content),
    }));
    batches.push(JSON.stringify(rows));
  }
  return {
    title,
    summary,
    warning: outline.warning,
    hashes: hashed.map((passage) => passage.hash).join(),
    batches,
  };
}

const IDEOGRAPHS = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]{2,}/gu;

/** Made on first use, since it loads ICU's rules. */
let segmenter: Intl.Segmenter | undefined;

/**
 * Text as PostgreSQL should see it for keyword search. It would keep a run of Chinese or Japanese as one
 * word, so such runs are segmented. Their character pairs are added, because a short query is often
 * segmented differently from the same words inside a sentence.
 */
export function wordsOf(text: string): string {
  segmenter ??= new Intl.Segmenter('und', { granularity: 'word' });
  const plain = text.normalize('NFKC').toLowerCase();
  const words = [...segmenter.segment(plain)].filter((part) => part.isWordLike).map((part) => part.segment);
  const pairs = [...plain.matchAll(IDEOGRAPHS)].flatMap(([run]) => {
    const characters = [...run];
    return characters.slice(1).map((character, index) => `${characters[index]}${character}`);
  });
  return [...words, ...pairs].join(' ');
}
