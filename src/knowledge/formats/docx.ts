import mammoth from 'mammoth';
import { readHtml } from './html.js';
import type { Outline } from './outline.js';

/** Word's Title style ranks above Heading 1, and HTML has no heading element for it. */
const STYLES = ["p[style-name='Title'] => title:fresh"];

export async function readDocx(buffer: Buffer): Promise<Outline> {
  const convertImage = mammoth.images.imgElement(async () => ({ src: '' }));
  const { value } = await mammoth.convertToHtml({ buffer }, { styleMap: STYLES, convertImage }).catch(() => {
    throw new Error(
      'The file is damaged, has a password, or is not a Word document. Save it again as .docx.',
    );
  });
  const [element = '', title = ''] = value.match(/<title>(.*?)<\/title>/) ?? [];
  const named = readHtml(`<h1>${title}</h1>`).blocks;
  const { blocks } = readHtml(value.replace(element, '').replace(/<(\/?)title>/g, '<$1h1>'));
  if (blocks.length === 0 && value.includes('<img'))
    throw new Error('The document has pictures and no text. Run it through OCR first.');
  return { title: named[0]?.text, blocks: [...named, ...blocks] };
}
