import iconv from 'iconv-lite';
import { SignoffError } from '../base/errors.js';
import { own } from '../base/values.js';
import { quote } from '../base/wording.js';

const MARKS: Record<string, string> = { '\xff\xfe': 'utf-16le', '\xfe\xff': 'utf-16be' };

/** XML names its own encoding: in its byte order mark, or else in its declaration. */
export function decodeXml(bytes: Buffer): string {
  const head = bytes.toString('latin1', 0, 200);
  const declared = head.match(/^\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf-16)([^"']+)/i)?.[1];
  const encoding = own(MARKS, head.slice(0, 2)) ?? declared ?? 'utf-8';
  const message = `The encoding ${quote(encoding)} is unknown. Save the file as UTF-8.`;
  if (!iconv.encodingExists(encoding)) {
    throw new SignoffError('invalid_definition', message, { problems: [{ line: 1, column: 1, message }] });
  }
  // XML reads every line ending as a line feed, so a file is the same process however it was saved.
  return iconv.decode(bytes, encoding).replace(/\r\n?/g, '\n').replaceAll('\0', '\uFFFD').toWellFormed();
}
