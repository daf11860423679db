import { type Handler, Parser } from 'htmlparser2';
import { declaredIn, decodeText } from '../../base/text-encoding.js';
import { Table } from './html-table.js';
import type { Block, Outline } from './outline.js';

const HIDDEN_ELEMENTS = new Set(['script', 'style', 'template', 'noscript', 'svg', 'nav', 'select', 'xml']);
const PARAGRAPH =
  /^(p|div|section|article|main|header|footer|aside|blockquote|pre|[uod]l|table|figure|details|address|hr|h[1-6])$/;
const LINE = /^(li|tr|br|dt|dd|caption|figcaption|summary)$/;
const DECLARATION = /<(?:meta\s[^>]*?charset|\?xml\s[^>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)/i;
const DEEPEST = 512;
const HEADING = /^h[1-6]$/;
const NOT_SHOWN = /(^|;)\s*(display\s*:\s*none|visibility\s*:\s*hidden)/i;
/** Superscript text that is not an exponent, and so needs no `^` to keep it apart from a number. */
const SUFFIX = /^\s*(st|nd|rd|th|[[(®™*]|$)/;

export function readWebPage(bytes: Buffer): Outline {
  return readHtml(decodeText(bytes, declaredIn(bytes, DECLARATION)));
}

/** Extracts the visible text, without navigation. Each list item and each table row becomes one line. */
export function readHtml(html: string): Outline {
  const page = new Page();
  new ShallowParser(page, {
    onopentag: (name, attributes) => page.open(name, attributes),
    onclosetag: (name) => page.close(name),
    ontext: (text) => page.write(text),
  }).end(html.replace(/\r\n?/g, '\n'));
  page.endBlock();
  const hasHeading = page.blocks.some((block) => block.level === 1);
  return { title: hasHeading ? undefined : page.title.replace(/\s+/g, ' '), blocks: page.blocks };
}

/** The parser's time for each tag grows with the nesting depth, so this limits the depth, as a browser does. */
class ShallowParser extends Parser {
  constructor(
    private readonly page: Page,
    handler: Partial<Handler>,
  ) {
    super(handler);
  }

  protected override isVoidElement(name: string): boolean {
    const isUnimportant =
      name === 'div' ||
      !(PARAGRAPH.test(name) || LINE.test(name) || HIDDEN_ELEMENTS.has(name) || /^t[dh]$/.test(name));
    return super.isVoidElement(name) || (this.page.depth > DEEPEST && isUnimportant);
  }
}

class Page {
  readonly blocks: Block[] = [];
  title = '';
  depth = 0;
  private text = '';
  private level?: number;
  /** Whether the heading's text is inside blocks of its own. */
  private isWrapped = false;
  private isRaised = false;
  /** How many elements of each name are open. Old pages leave thousands unclosed. */
  private readonly depths = new Map<string, number>();
  /** How many of the open elements are inside one that is not shown. */
  private hiddenDepth = 0;
  private readonly tables: Table[] = [];
  private table = new Table();

  open(name: string, attributes: Record<string, string>): void {
    this.depth++;
    const { hidden, style = '' } = attributes;
    const isHidden = (hidden !== undefined && hidden !== 'until-found') || NOT_SHOWN.test(style);
    if (this.hiddenDepth > 0 || isHidden || HIDDEN_ELEMENTS.has(name)) {
      this.hiddenDepth++;
      return;
    }
    this.divide(name);
    this.depths.set(name, (this.depths.get(name) ?? 0) + 1);
    if (name === 'li') this.text += '- ';
    if (name === 'sup') this.isRaised = true;
    if (name === 'table') {
      this.tables.push(this.table);
      this.table = new Table();
    }
    if (name === 'tr') this.table.startRow();
    if (name === 'td' || name === 'th') this.text += this.table.startCell(attributes);
    if (HEADING.test(name)) this.level = Number(name[1]);
  }

  close(name: string): void {
    this.depth--;
    if (this.hiddenDepth > 0) {
      this.hiddenDepth--;
      return;
    }
    if (name === 'sup') this.isRaised = false;
    if (name === 'tr') this.text += this.table.endRow();
    if (/^t(head|body|foot)$/.test(name)) this.table.endGroup();
    if (name === 'table') this.table = this.tables.pop() ?? this.table;
    if (PARAGRAPH.test(name)) this.divide(name);
    this.depths.set(name, (this.depths.get(name) ?? 1) - 1);
  }

  write(given: string): void {
    if (this.hiddenDepth > 0) return;
    if (this.isIn('title')) {
      this.title += given;
      return;
    }
    const mark = this.isRaised && !SUFFIX.test(given) ? '^' : '';
    const text = mark + (this.isIn('pre') ? given : given.replace(/\s+/g, ' '));
    this.isRaised = false;
    this.text += text;
    this.table.write(text);
  }

  endBlock(): void {
    const tidy = this.text.replace(/ {2,}/g, ' ').replace(/ ?\n[ \n]*/g, this.level ? ' ' : '\n');
    const text = this.isIn('pre') ? this.text : tidy;
    if (text.trim()) this.blocks.push({ text, level: this.level });
    this.text = '';
    this.level = undefined;
    this.isWrapped = false;
  }

  private divide(name: string): void {
    if (LINE.test(name)) this.text += '\n';
    if (!PARAGRAPH.test(name)) return;
    // A block after a heading's own text ends it, since the heading may never be closed.
    this.isWrapped ||= !!this.level && !this.text.trim();
    const isInLine = this.isWrapped || this.isIn('td') || this.isIn('th') || this.isIn('li');
    if (isInLine && !HEADING.test(name)) {
      this.text += ' ';
      this.table.write(' ');
    } else this.endBlock();
  }

  private isIn(name: string): boolean {
    return !!this.depths.get(name);
  }
}
