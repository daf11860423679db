import type { Folder } from './folder.js';

export interface DocumentFile {
  /** The path below `knowledge/`. */
  source: string;
  text: string;
  markdown: boolean;
}

export function readDocuments(folder: Folder): DocumentFile[] {
  return folder.list('knowledge').flatMap((name) => {
    const markdown = /\.(md|markdown)$/i.test(name);
    if (!markdown && !/\.txt$/i.test(name)) {
      folder.warn(name, 'The file is not read: the knowledge base takes .md and .txt files.');
      return [];
    }
    const text = folder.text(name, 'documentBytes');
    if (text?.trim() === '') folder.warn(name, 'The document is empty.');
    return text?.trim() ? [{ source: name.replace('knowledge/', ''), text, markdown }] : [];
  });
}
