import { fileText } from '../../base/text-encoding.js';
import { type Format, formatOf, UNKNOWN_FORMAT } from '../../config/knowledge-files.js';
import { type Outline, unfenced } from './outline.js';

/** Each parser is loaded when a file first needs it. */
const PARSERS: Record<Format, (bytes: Buffer) => Promise<Outline>> = {
  text: async (bytes) => ({ blocks: [{ text: fileText(bytes) }] }),
  markdown: async (bytes) => (await import('./markdown.js')).readMarkdown(fileText(bytes)),
  html: async (bytes) => (await import('./html.js')).readWebPage(bytes),
  pdf: async (bytes) => (await import('./pdf.js')).readPdf(bytes),
  docx: async (bytes) => (await import('./docx.js')).readDocx(bytes),
  csv: async (bytes) => (await import('./csv.js')).readCsv(unfenced(fileText(bytes))),
  jsonl: async (bytes) => (await import('./json-lines.js')).readJsonLines(unfenced(fileText(bytes))),
};

/** Parses a file by its extension. An error's message is a sentence for the file's owner, without the file's name. */
export async function outlineOf(name: string, bytes: Buffer): Promise<Outline> {
  const format = formatOf(name);
  if (!format) throw new Error(UNKNOWN_FORMAT);
  const outline: Outline = bytes.length > 0 ? await PARSERS[format](bytes) : { blocks: [] };
  const blocks = outline.blocks
    .map((block) => ({ ...block, text: storable(block.text) }))
    .filter((block) => block.text);
  if (blocks.length === 0) throw new Error('The document is empty.');
  return { title: storable(outline.title ?? '') || undefined, blocks, warning: outline.warning };
}

/** PostgreSQL holds neither NUL nor half of a surrogate pair. */
function storable(text: string): string {
  const lines = text.replaceAll('\0', '').toWellFormed().normalize('NFC').split('\n');
  return lines
    .map((line) => line.trimEnd())
    .join('\n')
    .replace(/\n{3,}/g, '\n\n')
    .trim();
}
