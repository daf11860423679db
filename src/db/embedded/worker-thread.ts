import { parentPort, workerData } from 'node:worker_threads';
import type { PGlite } from '@electric-sql/pglite';
import { messageOf } from '../../base/errors.js';
import { openCluster } from './open-pglite.js';

/** A message to this thread: one statement or, without `text`, the order to close the database. */
export interface ThreadRequest {
  text?: string;
  parameters?: unknown[];
}

export interface Failure {
  message: string;
  /** A SQLSTATE, or the code of an error of Node's. */
  code?: string;
}

/** `stopped` is the thread's last message. */
export type ThreadMessage =
  { rows: unknown[] } | { failure: Failure } | { stopped: Failure } | { notification: [string, string] };

/** The exit status by which PGlite's PostgreSQL returns from an ordinary error. */
const ERROR_STATUS = 100;
/** Emscripten's number for ENOSPC. Its errors have no code and no message. */
const NO_SPACE = 51;

/** The PANIC or FATAL message that PostgreSQL logged. The exception that follows says only that it exited. */
let fatalMessage: string | undefined;

function answer(message: ThreadMessage): void {
  parentPort?.postMessage(message);
}

function failureOf(error: unknown): Failure {
  const { code, errno } = Object(error);
  return { message: messageOf(error), code: code ?? (errno === NO_SPACE ? 'ENOSPC' : undefined) };
}

/** Ends this thread, and not the process. */
function stop(error: unknown): never {
  answer({ stopped: fatalMessage ? { message: fatalMessage } : failureOf(error) });
  process.exit(1);
}

/**
 * After a PANIC or a FATAL error, PGlite would call into the dead PostgreSQL again, which then spins for ever or
 * continues from memory that no longer matches the disk. Only a restart, which replays the log, is safe.
 */
function stopOnCrash({ Module: postgres }: PGlite): void {
  for (const name of ['_PostgresMainLoopOnce', '_PostgresMainLongJmp'] as const) {
    const enter = postgres[name];
    postgres[name] = () => {
      try {
        enter();
      } catch (error) {
        if (Object(error).status !== ERROR_STATUS) stop(error);
        throw error;
      }
    };
  }
}

async function run({ text, parameters }: ThreadRequest): Promise<unknown[]> {
  fatalMessage = undefined;
  if (text === undefined) return pglite.close().then(() => []);
  if (parameters?.length) return (await pglite.query(text, parameters)).rows;
  return (await pglite.exec(text)).flatMap((result) => result.rows);
}

const pglite = await openCluster(workerData, (line) => {
  fatalMessage ??= line.match(/\b(?:PANIC|FATAL): +(.*)/)?.[1];
}).catch(stop);
stopOnCrash(pglite);
pglite.onNotification((channel, payload) => answer({ notification: [channel, payload] }));
parentPort?.on('message', (request: ThreadRequest) => {
  run(request).then(
    (rows) => answer({ rows }),
    (error: unknown) => answer({ failure: failureOf(error) }),
  );
});
