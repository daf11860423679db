import { readFileSync } from 'node:fs';
import { packagePath } from '../../src/base/package.js';

/** The examples of a page that begin with the name of their file, by that name. */
export function filesOfPage(page) {
  const blocks = readFileSync(packagePath('docs', page), 'utf8').matchAll(
    /```\w+\n((?:\/\/|#) (\S+\.\w+)\n.*?)```/gs,
  );
  return Object.fromEntries([...blocks].map(([, text, name]) => [name, text]));
}
