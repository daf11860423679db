import { Lexer, type Token, Tokenizer, type Tokens } from 'marked';
import { isScalar, parseDocument } from 'yaml';
import { readHtml } from './html.js';
import type { Block, Outline } from './outline.js';

/** Front matter must start with a key, which distinguishes it from text between two horizontal rules. */
const FRONT_MATTER = /^\s*--- *\n+([\w-]+:.*?)\n--- *(?:\n|$)/s;

/** A sentence whose first word is a tag. */
const ABOUT_A_TAG = /^ *<(\w+)> +\p{L}(?!.*<\/\1)/iu;
const UNCLOSED =
  /^ *(?:<(script|style|pre|textarea)\b(?!.*<\/\1>)|<!--(?!.*-->)|<\?(?!.*\?>)|<!\[CDATA\[(?!.*\]\]>))/is;

/**
 * In CommonMark an unclosed tag such as `<script>` runs to the end of the file. This reads a mere mention of one as
 * text.
 */
class UnclosedTagsAsText extends Tokenizer {
  override html(source: string): Tokens.HTML | undefined {
    return ABOUT_A_TAG.test(source) || UNCLOSED.test(source) ? undefined : super.html(source);
  }
}

/** Paragraphs keep their Markdown, which an agent reads as well as plain text. */
export function readMarkdown(text: string): Outline {
  const [matter = '', fields = ''] = text.match(FRONT_MATTER) ?? [];
  const tokens = new Lexer({ gfm: true, tokenizer: new UnclosedTagsAsText() }).blockTokens(
    text.slice(matter.length),
  );
  return { title: titleIn(fields), blocks: tokens.flatMap(blocksOf) };
}

/** Front matter is often not valid YAML. If the title does not parse, its raw text is used. */
function titleIn(fields: string): string | undefined {
  const [entry, written = ''] = fields.match(/^title:(.*(?:\n+[ \t].*)*)/im) ?? [];
  if (!entry) return undefined;
  const document = parseDocument(`title:${written}`, { schema: 'failsafe', logLevel: 'silent' });
  const title = document.get('title', true);
  return document.errors.length === 0 && isScalar(title) ? String(title.value) : written.trim();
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
