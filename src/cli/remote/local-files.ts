import { readFileSync } from 'node:fs';
import { messageOf, StartError } from '../../base/errors.js';
import { fileText } from '../../base/text-encoding.js';
import { own } from '../../base/values.js';
import { ApiError } from './api-client.js';
import type { Terminal } from './terminal.js';

const CAUSES: Record<string, string> = {
  ENOENT: 'There is no such file.',
  EISDIR: 'This is a folder. Name a file.',
};

/** One file cannot be used. The other files of the command may still be fine. */
export class BadFile extends StartError {
  constructor(path: string, cause: string) {
    super(`${path}: ${cause}`);
  }
}

export function readBytes(path: string): Buffer<ArrayBuffer> {
  try {
    return readFileSync(path);
  } catch (error) {
    const { code } = Object(error);
    throw new BadFile(path, own(CAUSES, code) ?? `The file cannot be read (${code}).`);
  }
}

export function textOf(path: string, bytes: Buffer): string {
  try {
    return fileText(bytes);
  } catch (error) {
    throw new BadFile(path, messageOf(error));
  }
}

/**
 * Sends files one by one, and returns the results of those that were accepted. A file that is refused is reported and
 * skipped. A failure that would hit the other files too stops the sending.
 */
export async function sendEach<File extends { path: string }, Result>(
  terminal: Terminal,
  files: File[],
  send: (file: File) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (const [index, file] of files.entries()) {
    if (files.length > 1) terminal.progress(`Sending ${index + 1} of ${files.length}: ${file.path}`);
    try {
      results.push(await send(file));
    } catch (error) {
      if (!(error instanceof StartError)) throw error;
      terminal.fail(...(error instanceof ApiError ? error.lines(file.path) : [error.message]));
      const status = error instanceof ApiError && Number(error.problem.status);
      if (error instanceof BadFile || (status && [400, 409, 413, 422].includes(status))) continue;
      if (index + 1 < files.length) terminal.note(`Not sent: ${files.length - index - 1} more.`);
      break;
    }
  }
  return results;
}
