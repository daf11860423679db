import { parentPort, workerData } from 'node:worker_threads';
import type { PGlite } from '@electric-sql/pglite';
import { messageOf } from '../../base/errors.js';
import { openCluster } from './open-pglite.js';

/** One statement at a time. With no text, the database closes. */
export interface Question {
  text?: string;
  parameters?: unknown[];
}

export interface Failure {
  message: string;
  /** A SQLSTATE, or the code of an error of Node's. */
  code?: string;
}

/** `stopped` is the thread's last message. */
export type Answer =
  { rows: unknown[] } | { failure: Failure } | { stopped: Failure } | { notification: [string, string] };

/** The exit status by which PGlite's PostgreSQL returns from an ordinary error. */
const ERROR_STATUS = 100;
/** Emscripten's number for ENOSPC. Its errors have no code and no message. */
const NO_SPACE = 51;

/** What PostgreSQL logged as it gave up. The exception that follows says only that it exited. */
let lastWords: string | undefined;

function answer(message: Answer): void {
  parentPort?.postMessage(message);
}

function failureOf(error: unknown): Failure {
  const { code, errno } = Object(error);
  return { message: messageOf(error), code: code ?? (errno === NO_SPACE ? 'ENOSPC' : undefined) };
}

/** Ends this thread, and not the process. */
function stop(error: unknown): never {
  answer({ stopped: lastWords ? { message: lastWords } : failureOf(error) });
  process.exit(1);
}

/**
 * After a PANIC or a FATAL error, PGlite calls into the dead PostgreSQL again, which then spins for ever or goes on
 * from memory that no longer matches the disk. Only a new start, which replays the log, is safe.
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

async function run({ text, parameters }: Question): Promise<unknown[]> {
  lastWords = undefined;
  if (text === undefined) return pglite.close().then(() => []);
  if (parameters?.length) return (await pglite.query(text, parameters)).rows;
  return (await pglite.exec(text)).flatMap((result) => result.rows);
}

const pglite = await openCluster(workerData, (line) => {
  lastWords ??= line.match(/\b(?:PANIC|FATAL): +(.*)/)?.[1];
}).catch(stop);
stopOnCrash(pglite);
pglite.onNotification((channel, payload) => answer({ notification: [channel, payload] }));
parentPort?.on('message', (question: Question) => {
  run(question).then(
    (rows) => answer({ rows }),
    (error: unknown) => answer({ failure: failureOf(error) }),
  );
});
