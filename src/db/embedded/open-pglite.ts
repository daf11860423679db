import { existsSync, fdatasyncSync, fstatSync, fsyncSync, rmSync } from 'node:fs';
import { PGlite, types } from '@electric-sql/pglite';
import { NodeFS } from '@electric-sql/pglite/nodefs';
import { vector } from '@electric-sql/pglite-pgvector';
import { CAN_SYNC_DIRECTORIES, renameDurably, syncTree } from '../../base/fsync.js';

/** PGlite's own conversion of bytea goes byte by byte: 35 ms for a file's chunk of 256 KiB, against 0.5 ms for this. */
const BYTES = {
  serializers: { [types.BYTEA]: (bytes: Uint8Array): string => `\\x${Buffer.from(bytes).toString('hex')}` },
  parsers: { [types.BYTEA]: (text: string): Buffer => Buffer.from(text.slice(2), 'hex') },
};

const SETTINGS = [
  // The operating system caches the same files, so large buffers here would only hold them twice.
  'shared_buffers=16MB',
  // The default is fdatasync, which does nothing in Emscripten.
  'wal_sync_method=fsync',
  // Emscripten's posix_fallocate reserves nothing, so a full disk would show only after the commit.
  'file_extend_method=write_zeros',
  // Otherwise each checkpoint writes a new file of replication origins, and stops the database if the disk is full.
  'max_active_replication_origins=0',
];

/** `-F` turns fsync off. */
const START_PARAMS = [
  ...PGlite.defaultStartParams.filter((parameter) => parameter !== '-F'),
  ...SETTINGS.flatMap((setting) => ['-c', setting]),
];

/** The part of Emscripten's file system for Node that is changed here. PGlite ships no types for it. */
interface NodeFileSystem {
  stream_ops: { fsync?: (stream: { nfd: number; path: string }) => number };
  /** Turns an error of Node's into an errno for the C code. */
  tryFSOperation(operation: () => void): void;
}

/** PGlite's own file system has no fsync, and Emscripten then reports success. This one passes it on to the disk. */
class SyncingFileSystem extends NodeFS {
  override async init(...args: Parameters<NodeFS['init']>): ReturnType<NodeFS['init']> {
    const { emscriptenOpts } = await super.init(...args);
    emscriptenOpts.preRun?.push(({ NODEFS }) => addFsync(NODEFS));
    return { emscriptenOpts };
  }
}

function addFsync(files: NodeFileSystem): void {
  files.stream_ops.fsync = ({ nfd, path }) => {
    files.tryFSOperation(() => {
      // The log needs only its content on disk, which is also all that PostgreSQL asks for on Linux.
      if (path.includes('/pg_wal/0')) fdatasyncSync(nfd);
      else if (CAN_SYNC_DIRECTORIES || !fstatSync(nfd).isDirectory()) fsyncSync(nfd);
    });
    return 0;
  };
}

/** Creates the cluster in a temporary folder, syncs it and renames it, so that a power cut never leaves half of one. */
async function createCluster(path: string): Promise<void> {
  const draft = `${path}.new`;
  rmSync(draft, { recursive: true, force: true });
  try {
    await (await PGlite.create(draft)).close();
    syncTree(draft);
    renameDurably(draft, path);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

/** `onLog` is given each line of PostgreSQL's log. */
export async function openCluster(path: string, onLog: (line: string) => void): Promise<PGlite> {
  if (!existsSync(path)) await createCluster(path);
  return PGlite.create({
    ...BYTES,
    fs: new SyncingFileSystem(path),
    extensions: { vector },
    startParams: START_PARAMS,
    initialMemory: 128 * 1024 * 1024,
    onStderr: (line) => {
      onLog(line);
      return false;
    },
  });
}
