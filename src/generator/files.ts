import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, StartError } from '../base/errors.js';

/** Text by path below a folder, with forward slashes on every system. */
export type Files = Record<string, string>;

export function json(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** Reads a file, if it exists. Line endings are normalised, since Git on Windows may change them at checkout. */
export function textIn(folder: string, name: string): string | undefined {
  const path = join(folder, name);
  return existsSync(path) ? readFileSync(path, 'utf8').replaceAll('\r\n', '\n') : undefined;
}

/** The names of the files that the folder lacks, or holds with other text. */
export function outdated(folder: string, files: Files): string[] {
  return Object.keys(files).filter((name) => textIn(folder, name) !== files[name]);
}

/** Skips files that are up to date, so that a file watcher does not rebuild. */
export function writeFiles(folder: string, files: Files): void {
  for (const [name, text] of Object.entries(files)) {
    if (textIn(folder, name) === text) continue;
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}

/** Turns a file system error, such as a lack of permission, into a message with no stack trace. */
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
