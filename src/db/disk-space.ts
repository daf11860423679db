import { randomBytes } from 'node:crypto';
import { statfsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SignoffError } from '../base/errors.js';

const MIB = 1024 * 1024;
/** Two segments of the write-ahead log. PostgreSQL stops altogether when it cannot begin the next one. */
const RESERVE_MIB = 32;
const PROBE_EVERY_MS = 1000;

/** PostgreSQL has an error code only for a full disk. For a quota or a file size limit, only the message tells. */
const NO_ROOM = /could not .*: (no space left on device|(disk )?quota exceeded|file too large)$/i;

/** Accepts an error from PostgreSQL or from Node. */
export function isDiskFull(error: unknown): boolean {
  const { code = 'XX000', message } = Object(error);
  return ['53100', 'ENOSPC', 'EDQUOT', 'EFBIG'].includes(code) || (code === 'XX000' && NO_ROOM.test(message));
}

export function diskFull(cause?: unknown): SignoffError {
  const message =
    "The database's disk is full, so nothing can be saved. Try again when an administrator has made room; " +
    'with the same requestId a write acts once.';
  return Object.assign(new SignoffError('unavailable', message), { cause });
}

/**
 * Remembers that a write failed for lack of space, until a large trial write succeeds. A small write proves nothing,
 * since it may fit into an existing page. Nor does the free space, where there is a quota.
 */
export class WriteProbe {
  private hasFailed = false;
  private probedAt = Number.NEGATIVE_INFINITY;
  private probing: Promise<void> = Promise.resolve();

  constructor(private readonly tryWriting: () => Promise<unknown>) {}

  noteFailure(): void {
    this.hasFailed = true;
    this.probedAt = performance.now();
  }

  async hasRoom(): Promise<boolean> {
    if (this.hasFailed && performance.now() - this.probedAt >= PROBE_EVERY_MS) {
      this.probedAt = Number.POSITIVE_INFINITY;
      this.probing = this.tryWriting().then(
        () => {
          this.hasFailed = false;
        },
        () => this.noteFailure(),
      );
    }
    await this.probing;
    return !this.hasFailed;
  }
}

/** The free space in the embedded database's folder. Writes stop before it runs out, so that reads keep working. */
export class FolderSpace extends WriteProbe {
  constructor(private readonly folder: string) {
    super(() => writeReserve(join(folder, 'space-probe')));
  }

  override async hasRoom(): Promise<boolean> {
    return freeBytes(this.folder) >= RESERVE_MIB * MIB && super.hasRoom();
  }
}

/** Some network and user-space file systems report no size. There, only a failed write shows that the disk is full. */
function freeBytes(folder: string): number {
  try {
    const { blocks, bavail, bsize } = statfsSync(folder);
    return blocks > 0 ? bavail * bsize : Number.POSITIVE_INFINITY;
  } catch {
    return Number.POSITIVE_INFINITY;
  }
}

async function writeReserve(path: string): Promise<void> {
  // A file system that compresses would find room for zeros.
  const chunks = Array<Buffer>(RESERVE_MIB).fill(randomBytes(MIB));
  await writeFile(path, chunks, { flush: true }).finally(() => rm(path, { force: true }));
}
