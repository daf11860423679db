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

export type Field = [name: string, value: string];

const NAMING = /^(title|heading|question|subject|name|term|标题|问题|主题|名称)$/i;

/** One row as a section of its own. Its heading is the field that names it, or else its first. */
export function entryOf(fields: Field[]): Block[] {
  const filled = fields
    .map(([name, value]): Field => [name.trim(), value.trim()])
    .filter(([, value]) => value);
  const naming = filled.find(([name]) => NAMING.test(name)) ?? filled[0];
  if (!naming) return [];
  const lines = filled.map(([name, value]) => (name ? `${name}: ${value}` : value));
  return [{ level: 2, text: naming[1] }, { text: lines.join('\n') }];
}

/** A table that was copied from a chat still stands between the marks of a code block. */
export function unfenced(text: string): string {
  const isFenced = text.trimStart().startsWith('```') && text.trimEnd().endsWith('```');
  return isFenced ? text.replace(/^```.*$/gm, '') : text;
}
