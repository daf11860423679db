import { digest } from '../base/digest.js';
import { outlineOf } from './formats/index.js';
import { cutDocument } from './passages.js';
import { wordsOf } from './words.js';

/** Few enough that one insert holds up the embedded database's other queries only briefly. */
const PASSAGES_PER_INSERT = 50;

/** A document as it goes into SQL. Its parts are strings already, so the server's thread only passes them on. */
export interface Prepared {
  title: string;
  summary: string;
  warning?: string;
  /** Of every passage, joined by commas. */
  hashes: string;
  /** JSON lists of passages. */
  batches: string[];
}

export async function prepare(source: string, bytes: Buffer): Promise<Prepared> {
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
