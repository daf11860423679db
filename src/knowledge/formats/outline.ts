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
