import { outlineOf } from './formats/index.js';
import { type Prepared, prepare } from './prepare.js';
import { answerWith } from './subprocess.js';

export interface Reading {
  into: 'passages' | 'text';
  name: string;
  bytes: Buffer;
}

answerWith(async ({ into, name, bytes }: Reading): Promise<Prepared | string> => {
  if (into === 'passages') return prepare(name, bytes);
  const { blocks } = await outlineOf(name, bytes);
  return blocks.map((block) => block.text).join('\n\n');
});
