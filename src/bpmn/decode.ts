import { declaredIn, fileText } from '../base/text-encoding.js';

/** XML names its own encoding. `charset` is for a file that does not, and came with a `Content-Type`. */
export function decodeXml(bytes: Buffer, charset?: string): string {
  return fileText(bytes, declaredIn(bytes, /^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)/i) ?? charset);
}
