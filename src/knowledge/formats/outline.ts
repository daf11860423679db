import { utf8Text } from '../../base/text.js';

export interface Block {
  text: string;
  /** Of a heading, from 1. Other blocks are paragraphs. */
  level?: number;
}

/** What every format is read into. */
export interface Outline {
  /** Where the file states one apart from its headings. */
  title?: string;
  blocks: Block[];
  /** What could not be read, as a sentence for the file's owner. */
  warning?: string;
}

export function decode(bytes: Buffer): string {
  const text = utf8Text(bytes);
  if (text === undefined)
    throw new Error('The file is not UTF-8 text, or holds NUL bytes. Save it as UTF-8.');
  return text;
}
