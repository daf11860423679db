import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { StartError } from '../base/errors.js';

/** The real path of a file that may be read, or why it may not. */
export type FileAccess = { path: string } | { refusal: string };

/** Decides which files of this machine are uploaded when a call names them. */
export interface FilePolicy {
  /** `roots` gives the folders that the client offers. */
  judge(path: string, roots: () => Promise<string[]>): Promise<FileAccess>;
}

const NO_SUCH_FILE: FileAccess = { refusal: 'There is no such file.' };

/** For paths that the user has typed on their own command line. */
export const ANY_FILE: FilePolicy = {
  judge: async (given) => {
    const path = withoutLinks(given);
    return isFile(path) ? { path } : NO_SUCH_FILE;
  },
};

/** For paths that a model has chosen: only the visible files of the folders of `--files`, and of the client's roots. */
export class AllowedFiles implements FilePolicy {
  /** `data` is the data folder, which holds the database and a key of the administrator's. */
  constructor(
    private readonly folders: string[],
    private readonly data: string,
  ) {
    const missing = folders.find((folder) => !statSync(folder, { throwIfNoEntry: false })?.isDirectory());
    if (missing !== undefined) throw new StartError(`--files ${missing} is not a folder.`);
  }

  /** The client is asked for its roots only about a path that `--files` does not cover. */
  async judge(given: string, roots: () => Promise<string[]>): Promise<FileAccess> {
    const path = withoutLinks(given);
    const placesIn = (folders: string[]): string[][] =>
      folders.map((folder) => namesBelow(folder, path)).filter((names) => !!names);
    let places = placesIn(this.folders);
    if (!places.some(isVisible)) places = [...places, ...placesIn(await roots())];
    // This comes first, so that a refusal does not tell which files exist elsewhere.
    if (places.length === 0)
      return {
        refusal:
          'That is outside the folders that may be read. Ask the user to move the file into a root of the ' +
          'client, or to start "signoff stdio" with --files FOLDER.',
      };
    if (!places.some(isVisible) || !isVisible([basename(given)]))
      return { refusal: 'A hidden file, or one in a hidden folder, is never read.' };
    if (namesBelow(this.data, path)) return { refusal: "Signoff's data folder is never read." };
    return isFile(path) ? { path } : NO_SUCH_FILE;
  }
}

/** Resolves the links in as much of a path as exists. */
function withoutLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(withoutLinks(dirname(path)), basename(path));
  }
}

/** The names that lead from the folder to the path, or undefined if the path is elsewhere. */
function namesBelow(folder: string, path: string): string[] | undefined {
  const way = relative(withoutLinks(resolve(folder)), path);
  const names = way.split(sep);
  return isAbsolute(way) || names[0] === '..' ? undefined : names;
}

function isVisible(names: string[]): boolean {
  return !names.some((name) => name.startsWith('.'));
}

/** A path that still has a link in it could not be resolved, and so has not been judged by where it leads. */
function isFile(path: string): boolean {
  try {
    return realpathSync.native(path) === path && statSync(path).isFile();
  } catch {
    return false;
  }
}
