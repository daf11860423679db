import { existsSync, renameSync, rmSync } from 'node:fs';
import { parentPort, workerData } from 'node:worker_threads';
import { PGlite, types } from '@electric-sql/pglite';
import { vector } from '@electric-sql/pglite-pgvector';
import { messageOf } from '../base/errors.js';

/** One statement at a time. With no text, the database closes. */
export interface Question {
  text?: string;
  parameters?: unknown[];
}

export type Answer = { rows: unknown[] } | { failure: string } | { notification: [string, string] };

/** PGlite's own conversion goes byte by byte, and holds the one connection for seconds on a large file. */
const BYTES = {
  serializers: { [types.BYTEA]: (bytes: Uint8Array): string => `\\x${Buffer.from(bytes).toString('hex')}` },
  parsers: { [types.BYTEA]: (text: string): Buffer => Buffer.from(text.slice(2), 'hex') },
};

/** A new cluster is made beside its place and then moved there, so a crash never leaves half of one. */
async function openCluster(path: string): Promise<PGlite> {
  if (!existsSync(path)) {
    const draft = `${path}.new`;
    rmSync(draft, { recursive: true, force: true });
    await (await PGlite.create(draft)).close();
    renameSync(draft, path);
  }
  // The operating system caches the same files, so large buffers here would only hold them twice.
  const startParams = [...PGlite.defaultStartParams, '-c', 'shared_buffers=16MB'];
  return PGlite.create(path, {
    ...BYTES,
    extensions: { vector },
    startParams,
    initialMemory: 128 * 1024 * 1024,
  });
}

async function run({ text, parameters }: Question): Promise<unknown[]> {
  if (text === undefined) return pglite.close().then(() => []);
  if (parameters?.length) return (await pglite.query(text, parameters)).rows;
  return (await pglite.exec(text)).flatMap((result) => result.rows);
}

function answer(message: Answer): void {
  parentPort?.postMessage(message);
}

const pglite = await openCluster(workerData);
pglite.onNotification((channel, payload) => answer({ notification: [channel, payload] }));
parentPort?.on('message', (question: Question) => {
  run(question).then(
    (rows) => answer({ rows }),
    (error: unknown) => answer({ failure: messageOf(error) }),
  );
});
