import { Lexer, type Token } from 'marked';
import { parseDocument } from 'yaml';
import { readHtml } from './html.js';
import type { Block, Outline } from './outline.js';

/** Front matter opens with a key, which tells it from text between two rules. */
const FRONT_MATTER = /^\s*--- *\n+([\w-]+:.*?)\n--- *(?:\n|$)/s;

/** Paragraphs keep their Markdown, which an agent reads as well as plain text. */
export function readMarkdown(text: string): Outline {
  const [matter = '', fields = ''] = text.match(FRONT_MATTER) ?? [];
  const title = Object.entries(fieldsOf(fields)).find(([key]) => key.toLowerCase() === 'title')?.[1];
  const tokens = new Lexer().blockTokens(text.slice(matter.length));
  return { title: title?.toString(), blocks: tokens.flatMap(blocksOf) };
}

function fieldsOf(yaml: string): object {
  return Object(parseDocument(yaml, { schema: 'failsafe', logLevel: 'silent' }).toJS());
}

function blocksOf(token: Token): Block[] {
  if (token.type === 'hr') return [];
  if (token.type === 'html') return readHtml(token.raw).blocks;
  if (token.type !== 'heading') return [{ text: token.raw }];
  return [{ level: token.depth, text: wordsIn(Lexer.lexInline(token.text)) }];
}

function wordsIn(tokens: Token[]): string {
  return tokens
    .filter((token) => token.type !== 'html')
    .map((token) => ('tokens' in token && token.tokens ? wordsIn(token.tokens) : (Object(token).text ?? ' ')))
    .join('');
}
