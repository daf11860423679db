import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, StartError } from '../base/errors.js';

/** Text by path below a folder, with forward slashes on every system. */
export type Files = Record<string, string>;

export function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Git on Windows may check a file out with other line ends, which is no change. */
export function textIn(folder: string, name: string): string | undefined {
  const path = join(folder, name);
  return existsSync(path) ? readFileSync(path, 'utf8').replaceAll('\r\n', '\n') : undefined;
}

/** The names of the files that the folder lacks, or holds with other text. */
export function outdated(folder: string, files: Files): string[] {
  return Object.keys(files).filter((name) => textIn(folder, name) !== files[name]);
}

/** A file that is current is not touched, so that no watcher builds again. */
export function writeFiles(folder: string, files: Files): void {
  for (const [name, text] of Object.entries(files)) {
    if (textIn(folder, name) === text) continue;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** A folder that the system will not let us use is for the user to put right, and needs no stack. */
export function explainWriteErrors<T>(folder: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!Object(error).syscall) throw error;
    throw new StartError(`Cannot write to ${folder}: ${messageOf(error)}.`);
  }
}

export function listPaths(folder: string, names: string[]): string {
  return names.map((name) => `  ${join(folder, name)}`).join('\n');
}
