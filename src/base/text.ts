import { isUtf8 } from 'node:buffer';
import iconv from 'iconv-lite';

/** UTF-8, with or without a byte order mark. Anything else is undefined, rather than misread. */
export function utf8Text(bytes: Buffer): string | undefined {
  return isUtf8(bytes) && !bytes.includes(0)
    ? iconv.decode(bytes, 'utf-8').replace(/\r\n?/g, '\n')
    : undefined;
}
