import { decodeBuffer } from 'encoding-sniffer';
import { Parser } from 'htmlparser2';
import type { Block, Outline } from './outline.js';

const UNSEEN = new Set(['script', 'style', 'template', 'noscript', 'svg', 'nav', 'select', 'xml']);
const PARAGRAPH =
  /^(p|div|section|article|main|header|footer|aside|blockquote|pre|[uod]l|table|figure|details|address|hr|h[1-6])$/;
const LINE = /^(li|tr|br|dt|dd|caption|figcaption|summary)$/;

export function readWebPage(bytes: Buffer): Outline {
  const html = decodeBuffer(bytes, { defaultEncoding: 'utf-8' });
  if (html.includes('\uFFFD') && !bytes.includes('\uFFFD'))
    throw new Error('The page is not UTF-8, nor in an encoding that it declares. Save it as UTF-8.');
  return readHtml(html);
}

/** What a reader sees, less the navigation. An item of a list is a line, and so is a row of a table. */
export function readHtml(html: string): Outline {
  const page = new Page();
  new Parser({
    onopentag: (name, attributes) => page.open(name, 'hidden' in attributes),
    onclosetag: (name) => page.close(name),
    ontext: (text) => page.write(text),
  }).end(html.replace(/\r\n?/g, '\n'));
  page.endBlock();
  const hasHeading = page.blocks.some((block) => block.level === 1);
  return { title: hasHeading ? undefined : page.title.replace(/\s+/g, ' '), blocks: page.blocks };
}

class Page {
  readonly blocks: Block[] = [];
  title = '';
  private text = '';
  private level?: number;
  private readonly elements: string[] = [];
  /** How many of the open elements are inside one that is not shown. */
  private unseen = 0;
  private isFirstCell = true;

  open(name: string, isHidden: boolean): void {
    if (this.unseen > 0 || isHidden || UNSEEN.has(name)) {
      this.unseen++;
      return;
    }
    this.divide(name);
    this.elements.push(name);
    if (name === 'li') this.text += '- ';
    if (name === 'tr') this.isFirstCell = true;
    if (name === 'td' || name === 'th') {
      if (!this.isFirstCell) this.text += ' | ';
      this.isFirstCell = false;
    }
    if (/^h[1-6]$/.test(name)) this.level = Number(name[1]);
  }

  close(name: string): void {
    if (this.unseen > 0) {
      this.unseen--;
      return;
    }
    if (PARAGRAPH.test(name)) this.divide(name);
    this.elements.pop();
  }

  write(text: string): void {
    if (this.unseen > 0) return;
    if (this.elements.includes('title')) this.title += text;
    else this.text += this.elements.includes('pre') ? text : text.replace(/\s+/g, ' ');
  }

  endBlock(): void {
    const tidy = this.text.replace(/ {2,}/g, ' ').replace(/ ?\n[ \n]*/g, this.level ? ' ' : '\n');
    const text = this.elements.includes('pre') ? this.text : tidy;
    if (text.trim()) this.blocks.push({ text, level: this.level });
    this.text = '';
    this.level = undefined;
  }

  private divide(name: string): void {
    const isInLine = this.isInCell() || this.elements.includes('li');
    if (LINE.test(name)) this.text += '\n';
    else if (!PARAGRAPH.test(name)) return;
    else if (isInLine && !/^h[1-6]$/.test(name)) this.text += ' ';
    else this.endBlock();
  }

  private isInCell(): boolean {
    return this.elements.includes('td') || this.elements.includes('th');
  }
}
