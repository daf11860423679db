import { basename, extname } from 'node:path';
import { digest } from '../base/values.js';
import { cut } from '../base/wording.js';
import { outlineOf } from './formats/index.js';
import type { Block, Outline } from './formats/outline.js';

/** In bytes. That is about 250 tokens, so a passage and its headings fit in a model's window of 512. */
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

/** Splits a document into passages at its headings. A long section is split at paragraphs, sentences and lines. */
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
    // A heading with no text under it would appear in no passage, so it becomes a passage of its own.
    const next = blocks[index + 1];
    const isBare = next ? (next.level ?? Infinity) <= level && text !== title : true;
    current = { path: [...above, text], paragraphs: isBare ? [text] : [] };
    sections.push(current);
  }
  return sections;
}

/** Bytes predict tokens better than characters do: a Chinese character is three bytes, and nearly a whole token. */
function sizeOf(text: string): number {
  return Buffer.byteLength(text);
}

/** Where to split, from coarse to fine. Each piece keeps its separator, so the pieces join back into the text. */
const CUTS = [/(?<=\n\n)/, /(?<=[.!?]\s|[。！？；])/, /(?<=\n)/, /(?<=[\s，、])/, /(?:)/u];

function pieces(text: string, level = 0): string[] {
  const boundary = CUTS[level];
  return sizeOf(text) <= LARGEST_PASSAGE || !boundary
    ? [text]
    : text.split(boundary).flatMap((piece) => pieces(piece, level + 1));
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

/** Small enough that one insert blocks the embedded database's other queries only briefly. */
const PASSAGES_PER_INSERT = 50;

/** A parsed document, ready for SQL. The subprocess serialises it, so the server's thread only passes strings on. */
export interface PreparedDocument {
  title: string;
  summary: string;
  warning?: string;
  /** The hashes of all passages, joined by commas. */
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
 * Splits text into words for PostgreSQL's keyword search, which would treat a run of Chinese or Japanese as one word.
 * Character pairs are added too, since a short query is often segmented differently from the same words in a sentence.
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
