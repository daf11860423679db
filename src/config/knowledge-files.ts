import { readFileSync, statSync } from 'node:fs';
import { extname, join } from 'node:path';
import { overLimit } from '../base/errors.js';
import { own } from '../base/values.js';
import type { Folder } from './folder.js';

export type Format = 'markdown' | 'text' | 'html' | 'pdf' | 'docx' | 'csv' | 'jsonl';

const FORMATS: Record<string, Format> = {
  '.md': 'markdown',
  '.markdown': 'markdown',
  '.txt': 'text',
  '.html': 'html',
  '.htm': 'html',
  '.pdf': 'pdf',
  '.docx': 'docx',
  '.csv': 'csv',
  '.tsv': 'csv',
  '.jsonl': 'jsonl',
  '.ndjson': 'jsonl',
};

export const UNKNOWN_FORMAT: string = `The knowledge base takes only ${Object.keys(FORMATS).join(', ')} files.`;

export function formatOf(name: string): Format | undefined {
  return own(FORMATS, extname(name).toLowerCase());
}

export interface DocumentFile {
  /** The path below `knowledge/`. */
  source: string;
  /**
   * Reads the file on demand, so that its bytes are not kept for the life of the server. An error says what is wrong.
   */
  read(): Buffer;
}

/** Lists the files under `knowledge/`. A bad document is not a config error: it is reported when it is indexed. */
export function readDocuments(folder: Folder): DocumentFile[] {
  const { documentBytes } = folder.limits;
  return folder.list('knowledge').flatMap((name) => {
    if (!formatOf(name)) {
      folder.warn(name, `The file is not read. ${UNKNOWN_FORMAT}`);
      return [];
    }
    const read = (): Buffer => {
      const path = join(folder.path, name);
      try {
        if (statSync(path).size <= documentBytes) return readFileSync(path);
      } catch (error) {
        throw new Error(`The file cannot be opened (${Object(error).code}).`);
      }
      throw overLimit('documentBytes', documentBytes, 'The size of the file');
    };
    return [{ source: name.replace('knowledge/', ''), read }];
  });
}
