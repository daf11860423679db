import { outlineOf } from './formats/index.js';
import { type PreparedDocument, prepare } from './passages.js';
import { serveRequests } from './subprocess.js';

export interface ParseRequest {
  into: 'passages' | 'text';
  name: string;
  bytes: Buffer;
}

serveRequests(async ({ into, name, bytes }: ParseRequest): Promise<PreparedDocument | string> => {
  if (into === 'passages') return prepare(name, bytes);
  const { blocks } = await outlineOf(name, bytes);
  return blocks.map((block) => block.text).join('\n\n');
});
