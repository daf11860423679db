import { messageOf, SignoffError } from '../base/errors.js';
import { decodeText, fileText } from '../base/text-encoding.js';
import { quote } from '../base/wording.js';
import { formatOf } from '../config/knowledge-files.js';
import type { ParseRequest } from './parser-process.js';
import { type PreparedDocument, prepare } from './passages.js';
import { Subprocess, SubprocessLost } from './subprocess.js';

const TIMEOUTS = { idleMs: 3000, answerMs: 300_000 };

/** The file itself is bad, so parsing it again would not help. */
export class Unreadable extends SignoffError {
  constructor(
    name: string,
    readonly problem: string,
  ) {
    super('invalid_arguments', `${quote(name)} cannot be read. ${problem}`);
  }
}

/** Whether a file's text has to be extracted, as opposed to being the file itself. */
export function needsExtracting(name: string): boolean {
  return ['html', 'pdf', 'docx'].includes(formatOf(name) ?? '');
}

/**
 * Converts a text file with a declared charset to UTF-8 with a byte order mark, so that it can later be decoded without
 * knowing the charset.
 */
export function transcoded(name: string, bytes: Buffer, charset: string | undefined): Buffer {
  if (!charset || ['pdf', 'docx'].includes(formatOf(name) ?? '')) return bytes;
  try {
    return Buffer.from(`\uFEFF${decodeText(bytes, charset)}`);
  } catch (error) {
    throw new Unreadable(name, messageOf(error));
  }
}

/** Parses a file in this process. Use it only for small files from the config folder, and never for uploads. */
export function prepareInProcess(name: string, bytes: Buffer): Promise<PreparedDocument> {
  return prepare(name, bytes).catch((error: unknown) => {
    throw new Unreadable(name, messageOf(error));
  });
}

/** Parses files in a subprocess, which runs only while there is work. */
export class DocumentParser {
  private readonly subprocess = new Subprocess<ParseRequest, PreparedDocument | string>(
    'parser-process.js',
    TIMEOUTS,
  );
  private isClosed = false;

  async prepare(name: string, bytes: Buffer): Promise<PreparedDocument> {
    const prepared = await this.failingAsUnreadable(name, () =>
      this.subprocess.request({ into: 'passages', name, bytes }),
    );
    if (typeof prepared === 'string') throw new Error('The parser gave text where passages were asked for.');
    return prepared;
  }

  /** Extracts the text of a web page, a PDF or a Word document. A file of any other type must already be text. */
  plainText(name: string, bytes: Buffer): Promise<string> {
    return this.failingAsUnreadable(name, async () =>
      needsExtracting(name)
        ? String(await this.subprocess.request({ into: 'text', name, bytes }))
        : fileText(bytes),
    );
  }

  close(): void {
    this.isClosed = true;
    this.subprocess.close();
  }

  private async failingAsUnreadable<T>(name: string, read: () => Promise<T>): Promise<T> {
    try {
      return await read();
    } catch (error) {
      if (this.isClosed) throw new SignoffError('unavailable', 'The server is shutting down.');
      const cause = messageOf(error);
      throw new Unreadable(
        name,
        error instanceof SubprocessLost ? `Parsing stopped, because ${cause}. Split the file.` : cause,
      );
    }
  }
}
