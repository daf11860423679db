import { readdirSync, readFileSync } from 'node:fs';
import { lexer, walkTokens } from 'marked';
import { packagePath } from '../../src/base/package.js';

const pagesIn = (folder) =>
  readdirSync(packagePath(folder)).flatMap((name) => (name.endsWith('.md') ? `${folder}/${name}` : []));

export const PAGES = ['README.md', ...pagesIn('docs')];
export const GENERATED_PAGES = pagesIn('generated/docs');

/** A page's Markdown tokens of one type, in order. */
export function tokensOf(page, type) {
  const found = [];
  walkTokens(lexer(readFileSync(packagePath(page), 'utf8')), (token) => {
    if (token.type === type) found.push(token);
  });
  return found;
}

/** An example that is a whole file names it in its first line. */
export const fileOf = ({ text }) => text.match(/^(?:\/\/|#) (\S+\.\w+)\n/)?.[1];

export function filesOfPage(page) {
  const blocks = tokensOf(`docs/${page}`, 'code').filter(fileOf);
  return Object.fromEntries(blocks.map((block) => [fileOf(block), `${block.text}\n`]));
}
