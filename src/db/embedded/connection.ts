import { Worker } from 'node:worker_threads';
import { SignoffError } from '../../base/errors.js';
import { packagePath } from '../../base/package.js';
import { diskFull, type FolderSpace, isDiskFull } from '../disk-space.js';
import type { Statement } from '../statements.js';
import type { Failure, ThreadMessage, ThreadRequest } from './worker-thread.js';

const READ_ONLY_TRANSACTION = '25006';

/**
 * One PGlite instance, from its start until it stops. It has a thread of its own, because it never yields during a
 * query and would stall every socket and timer. Once it has stopped every query fails, so that the rest of a
 * transaction cannot run on the next instance.
 */
export class EmbeddedConnection {
  /** Why it has stopped. */
  fault?: SignoffError;
  /** It has answered at least once, so the data folder could be opened. */
  hasStarted = false;
  private readonly thread: Worker;
  private pending?: { resolve(rows: never[]): void; reject(error: Error): void };
  private isReadOnly = false;

  constructor(
    cluster: string,
    private readonly space: FolderSpace,
    notified: (channel: string, payload: string) => void,
  ) {
    const script = packagePath('dist/src/db/embedded/worker-thread.js');
    this.thread = new Worker(script, { workerData: cluster, execArgv: [] });
    this.thread.on('message', (answer: ThreadMessage) => {
      if ('stopped' in answer) return this.stopped(answer.stopped);
      this.hasStarted = true;
      if ('notification' in answer) notified(...answer.notification);
      else if ('rows' in answer) this.pending?.resolve(answer.rows as never[]);
      else this.pending?.reject(this.errorOf(answer.failure));
    });
    this.thread.on('error', (error) => this.stopped(error));
  }

  /** Send only one query at a time. */
  readonly query = (text: string | Statement, parameters?: unknown[]): Promise<never[]> =>
    this.ask({ text: typeof text === 'string' ? text : text.text, parameters });

  /** Call it between transactions. */
  async setReadOnly(isReadOnly: boolean): Promise<void> {
    if (isReadOnly === this.isReadOnly) return;
    await this.query(`set default_transaction_read_only = ${isReadOnly}`);
    this.isReadOnly = isReadOnly;
  }

  async close(): Promise<void> {
    // The last checkpoint only shortens the next start, so nothing is lost if it fails.
    await this.ask({}).catch(() => {});
    await this.thread.terminate();
  }

  private errorOf(failure: Failure): Error {
    if (this.isReadOnly && failure.code === READ_ONLY_TRANSACTION) return diskFull();
    return this.noRoom(failure) ?? new Error(failure.message);
  }

  private stopped(failure: Failure): void {
    this.fault ??=
      this.noRoom(failure) ??
      new SignoffError('unavailable', `The embedded database has stopped: ${failure.message}`);
    this.pending?.reject(this.fault);
  }

  private noRoom(failure: Failure): SignoffError | undefined {
    if (!isDiskFull(failure)) return undefined;
    this.space.noteFailure();
    return diskFull(failure.message);
  }

  private ask(request: ThreadRequest): Promise<never[]> {
    return new Promise((resolve, reject) => {
      if (this.fault) return reject(this.fault);
      this.pending = { resolve, reject };
      this.thread.postMessage(request);
    });
  }
}
