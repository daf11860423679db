import { declaredIn, fileText } from '../base/text-encoding.js';

/** bpmn-moddle drops an element with any other id, though XML allows more and people write ids in Chinese. */
const PARSABLE_ID = /^([a-z][\w.-]*:)?[a-z_][\w.-]*$/i;

export const ID_ATTRIBUTE: RegExp = /\sid\s*=\s*(["'])([^"'<]*)\1/g;

/** The id itself, or an alias that the parser takes. */
export function parsableId(id: string): string {
  return PARSABLE_ID.test(id) && !(id in {}) ? id : `signoff.alias.${Buffer.from(id).toString('hex')}`;
}

/** The XML with every id parsable, and the way back for a value that was renamed. */
export function withParsableIds(source: string): { xml: string; original: (text: string) => string } {
  const ids = [...source.matchAll(ID_ATTRIBUTE)].map(([, , id = '']) => id);
  const aliases = new Map(ids.filter((id) => id && parsableId(id) !== id).map((id) => [id, parsableId(id)]));
  const originals = new Map([...aliases].map(([id, alias]) => [alias, id]));
  const rename = (value: string): string => aliases.get(value) ?? value;
  return {
    xml: aliases.size > 0 ? source.replace(/(?<=["'>])[^"'<>]+(?=["'<])/g, rename) : source,
    original: (text) => originals.get(text) ?? text,
  };
}

/** XML names its own encoding. `charset` is for a file that does not, and came with a `Content-Type`. */
export function decodeXml(bytes: Buffer, charset?: string): string {
  return fileText(bytes, declaredIn(bytes, /^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)/i) ?? charset);
}
