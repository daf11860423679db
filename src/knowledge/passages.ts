import { basename, extname } from 'node:path';
import type { DocumentFile } from '../config/documents.js';

const LONGEST_PASSAGE = 1000;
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

/** Cuts a document at its headings, and a long section at paragraphs, lines and sentences. */
export function cutDocument({ source, text, markdown }: DocumentFile): CutDocument {
  const [matter = '', fields = ''] = (markdown && text.match(/^\s*---\n(.*?)\n---\n/s)) || [];
  const body = text.slice(matter.length);
  const sections = markdown ? sectionsOf(body) : [{ path: [], lines: [body] }];
  const named =
    fields.match(/^title: *["']?(.*?)["']? *$/m)?.[1] || sections.find(({ path }) => path[0])?.path[0];
  const title = clip(named ?? basename(source, extname(source)), LONGEST_HEADING);
  const passages = sections.flatMap(({ path, lines }) => {
    const heading = clip(path.filter((name) => name && name !== title).join(' > ') || title, LONGEST_HEADING);
    return pack(lines.join('\n')).map((content) => ({ heading, content }));
  });
  const summary = clip(passages[0]?.content.replace(/\s+/g, ' ') ?? '', LONGEST_SUMMARY);
  return { title, summary, passages: passages.length > 0 ? passages : [{ heading: title, content: title }] };
}

function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;
}

interface Section {
  /** A heading for each level. */
  path: string[];
  lines: string[];
}

function sectionsOf(markdown: string): Section[] {
  let current: Section = { path: [], lines: [] };
  const sections = [current];
  let fenced = false;
  for (const line of markdown.split('\n')) {
    if (/^ {0,3}(```|~~~)/.test(line)) fenced = !fenced;
    const heading = fenced ? undefined : headingAt(line, current.lines);
    if (!heading) {
      current.lines.push(line.trimEnd());
      continue;
    }
    const path = Array.from({ length: heading.level - 1 }, (_, level) => current.path[level] ?? '');
    current = { path: [...path, heading.name], lines: [] };
    sections.push(current);
  }
  return sections;
}

/** A `#` heading, or the line under an underlined one, whose text it then takes back from `before`. */
function headingAt(line: string, before: string[]): { level: number; name: string } | undefined {
  const marks = line.match(/^ {0,3}(#{1,6})\s/)?.[1];
  if (marks) return { level: marks.length, name: line.trim().slice(marks.length).replace(/ #+$/, '').trim() };
  const isUnderline = /^(={3,}|-{3,})$/.test(line.trimEnd()) && before.at(-1) && !before.at(-2);
  return isUnderline ? { level: line.startsWith('=') ? 1 : 2, name: before.pop()?.trim() ?? '' } : undefined;
}

/** Ever finer places to cut. Each keeps its separator, so the pieces join back to the text. */
const CUTS = [/(?<=\n\n)/, /(?<=[.!?]\s|[。！？；])/, /(?<=\s)/, /(?:)/u];

function pieces(text: string, level = 0): string[] {
  const cut = CUTS[level];
  return text.length <= LONGEST_PASSAGE || !cut
    ? [text]
    : text.split(cut).flatMap((piece) => pieces(piece, level + 1));
}

function pack(text: string): string[] {
  const packed: string[] = [];
  let current = '';
  for (const piece of pieces(text)) {
    if (current.length + piece.length > LONGEST_PASSAGE) {
      packed.push(current);
      current = '';
    }
    current += piece;
  }
  return [...packed, current].map((passage) => passage.trim()).filter(Boolean);
}
