import { isUtf8 } from 'node:buffer';
import type { Readable } from 'node:stream';
import iconv from 'iconv-lite';

/** UTF-8, with or without a byte order mark. Anything else is undefined, rather than misread. */
export function utf8Text(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0)
    ? iconv.decode(bytes, 'utf-8').replace(/\r\n?/g, '\n')
    : undefined;
}

/** The lines of a stream of UTF-8. Node's own reader also ends one at U+2028, which JSON may hold as it is. */
export async function* linesOf(stream: Readable): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    const lines = String(chunk).split('\n');
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? '';
    yield* lines;
  }
  if (rest) yield rest;
}
