import { closeSync, fsyncSync, mkdirSync, openSync, readdirSync, renameSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** Windows refuses to sync a directory, and its file system journals them by itself. */
export const CAN_SYNC_DIRECTORIES: boolean = process.platform !== 'win32';

function syncPath(path: string, flags: 'r' | 'r+'): void {
  const descriptor = openSync(path, flags);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Makes a directory's entries survive a power cut. Syncing a file does that only for the file's content. */
function syncDirectory(path: string): void {
  if (!CAN_SYNC_DIRECTORIES) return;
  try {
    syncPath(path, 'r');
  } catch (error) {
    // Some file systems cannot sync a directory, and one may be writable but not readable. PostgreSQL ignores these
    // too.
    if (!['EINVAL', 'EACCES'].includes(Object(error).code)) throw error;
  }
}

/** Syncs a directory and all that is below it. */
export function syncTree(path: string): void {
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) syncTree(join(path, entry.name));
    else syncPath(join(path, entry.name), 'r+');
  }
  syncDirectory(path);
}

/** Renames within one directory. What is renamed must have been synced already. */
export function renameDurably(from: string, to: string): void {
  renameSync(from, to);
  syncDirectory(dirname(to));
}

/** Makes a directory that only its owner can read, with any parents that are missing. */
export function makeDirectoryDurably(path: string): void {
  const first = mkdirSync(resolve(path), { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  for (let made = resolve(path); made !== dirname(made); made = dirname(made)) {
    syncDirectory(dirname(made));
    if (made === first) return;
  }
}
