export interface Block {
  text: string;
  /** The level of a heading, from 1. A block with no level is a paragraph. */
  level?: number;
}

/** The result of parsing a document of any format. */
export interface Outline {
  /** Set if the file has a title that is separate from its headings. */
  title?: string;
  blocks: Block[];
  /** What could not be read, as a sentence for the file's owner. */
  warning?: string;
}

export type Field = [name: string, value: string];

const NAMING = /^(title|heading|question|subject|name|term|标题|问题|主题|名称)$/i;

/** Turns one row into a section. Its heading is a field such as `title` or `name`, or else the first field. */
export function entryOf(fields: Field[]): Block[] {
  const filled = fields
    .map(([name, value]): Field => [name.trim(), value.trim()])
    .filter(([, value]) => value);
  const naming = filled.find(([name]) => NAMING.test(name)) ?? filled[0];
  if (!naming) return [];
  const lines = filled.map(([name, value]) => (name ? `${name}: ${value}` : value));
  return [{ level: 2, text: naming[1] }, { text: lines.join('\n') }];
}

/** Removes the Markdown code fence around a table that was copied from a chat. */
export function unfenced(text: string): string {
  const isFenced = text.trimStart().startsWith('```') && text.trimEnd().endsWith('```');
  return isFenced ? text.replace(/^```.*$/gm, '') : text;
}
