import { basename, extname } from 'node:path';
import { cut } from '../base/wording.js';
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
