import { MIMEType } from 'node:util';
// Node 20's own decoder reads windows-1252 as Latin-1, and so loses the euro sign.
import { getBOMEncoding, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import { quote } from './wording.js';

const REMEDY = 'Save it as UTF-8.';
const LINE_FEED = 10;

/** The bytes are not valid in their encoding. The message says what to do, and the catcher adds the file's name. */
export class NotText extends Error {}

/**
 * Decodes bytes by their byte order mark, or else the `declared` encoding, or else as UTF-8. All decoding goes through
 * here. An invalid byte is an error, and is never replaced.
 */
export function decodeText(bytes: Uint8Array, declared?: string): string {
  const encoding = getBOMEncoding(bytes) ?? normalizeEncoding(declared || 'utf-8');
  // The Encoding Standard maps the encodings that it has withdrawn to "replacement".
  if (!encoding || encoding === 'replacement')
    throw new NotText(`The encoding ${quote(declared)} is unknown. ${REMEDY}`);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const remedy = encoding === 'utf-8' ? 'Save it as UTF-8, or declare its encoding.' : REMEDY;
    throw new NotText(`The file is not ${encoding.toUpperCase()} text. ${remedy}`);
  }
}

/** Decodes a file, and normalises its line endings to `\n`. */
export function fileText(bytes: Uint8Array, declared?: string): string {
  const text = decodeText(bytes, declared);
  // UTF-16 with no byte order mark is often valid UTF-8, with a NUL after each letter.
  if (text.includes('\0')) throw new NotText(`The file is not UTF-8 text: it holds NUL bytes. ${REMEDY}`);
  return text.replace(/\r\n?/g, '\n');
}

/** The encoding that a `Content-Type` declares. */
export function charsetOf(contentType: string): string | undefined {
  try {
    return new MIMEType(contentType).params.get('charset') ?? undefined;
  } catch {
    return undefined;
  }
}

/** The encoding that an XML or HTML file declares at its start, in the first group of `declaration`. */
export function declaredIn(bytes: Buffer, declaration: RegExp): string | undefined {
  const start = bytes.toString('latin1', 0, 4096).replace(/<!--.*?-->/gs, '');
  const name = start.match(declaration)?.[1];
  // A declaration that is readable at one byte a letter is not in UTF-16, although .NET writes that name into UTF-8
  // files.
  return name && !/^utf-16/i.test(name) ? name : undefined;
}

/**
 * Splits a stream into lines of bytes. Node's `readline` would also split at U+2028, which JSON may contain unescaped.
 */
export async function* byteLinesOf(stream: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  for await (const chunk of stream) {
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end >= 0; end = chunk.indexOf(LINE_FEED, start)) {
      yield Buffer.concat([...pieces, chunk.subarray(start, end)]);
      [pieces, start] = [[], end + 1];
    }
    if (start < chunk.length) pieces.push(chunk.subarray(start));
  }
  if (pieces.length > 0) yield Buffer.concat(pieces);
}

export async function* linesOf(stream: AsyncIterable<Buffer>): AsyncGenerator<string> {
  for await (const line of byteLinesOf(stream)) yield decodeText(line);
}
