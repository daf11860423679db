import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { StartError } from '../base/errors.js';

/** The real path of a file that may be read, or why it may not. */
export type FileAccess = { path: string } | { denial: string };

/** Decides which files of this machine are uploaded when a call names them. */
export interface FilePolicy {
  /** `roots` gives the folders that the client offers. */
  check(path: string, roots: () => Promise<string[]>): Promise<FileAccess>;
}

const NO_SUCH_FILE: FileAccess = { denial: 'There is no such file.' };

/** For paths that the user has typed on their own command line. */
export const ANY_FILE: FilePolicy = {
  check: async (given) => {
    const path = resolveLinks(given);
    return isFile(path) ? { path } : NO_SUCH_FILE;
  },
};

/** For paths that a model has chosen: only the visible files of the folders of `--files`, and of the client's roots. */
export class AllowedFiles implements FilePolicy {
  /** `data` is Signoff's data folder, which holds the database and an administrator's key. */
  constructor(
    private readonly folders: string[],
    private readonly data: string,
  ) {
    const missing = folders.find((folder) => !statSync(folder, { throwIfNoEntry: false })?.isDirectory());
    if (missing !== undefined) throw new StartError(`--files ${missing} is not a folder.`);
  }

  /** The client is asked for its roots only about a path that `--files` does not cover. */
  async check(given: string, roots: () => Promise<string[]>): Promise<FileAccess> {
    const path = resolveLinks(given);
    const placesIn = (folders: string[]): string[][] =>
      folders.map((folder) => segmentsBelow(folder, path)).filter((names) => !!names);
    let places = placesIn(this.folders);
    if (!places.some(isVisible)) places = [...places, ...placesIn(await roots())];
    // Checked first, so that the answer does not reveal which files exist outside the allowed folders.
    if (places.length === 0)
      return {
        denial:
          'That is outside the folders that may be read. Ask the user to move the file into a root of the ' +
          'client, or to start "signoff stdio" with --files FOLDER.',
      };
    if (!places.some(isVisible) || !isVisible([basename(given)]))
      return { denial: 'A hidden file, or one in a hidden folder, is never read.' };
    if (segmentsBelow(this.data, path)) return { denial: "Signoff's data folder is never read." };
    return isFile(path) ? { path } : NO_SUCH_FILE;
  }
}

/** Resolves the links in as much of a path as exists. */
function resolveLinks(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(resolveLinks(dirname(path)), basename(path));
  }
}

/** Returns the path segments from the folder down to the path, or undefined if the path is outside the folder. */
function segmentsBelow(folder: string, path: string): string[] | undefined {
  const relativePath = relative(resolveLinks(resolve(folder)), path);
  const names = relativePath.split(sep);
  return isAbsolute(relativePath) || names[0] === '..' ? undefined : names;
}

function isVisible(names: string[]): boolean {
  return !names.some((name) => name.startsWith('.'));
}

/** A path that still contains a link could not be resolved, so its real target has not been checked. */
function isFile(path: string): boolean {
  try {
    return realpathSync.native(path) === path && statSync(path).isFile();
  } catch {
    return false;
  }
}
