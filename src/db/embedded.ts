import { mkdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import { SignoffError } from '../base/errors.js';
import { packagePath } from '../base/package.js';
import { type Database, type Listener, type Sql, transact } from './database.js';
import type { Answer, Question } from './embedded-thread.js';
import { type FolderLock, lockFolder } from './folder-lock.js';
import type { Statement } from './statements.js';

export function clusterIn(folder: string): string {
  return resolve(folder, 'postgres');
}

/** Returns as soon as the folder is locked. The database starts meanwhile, and the first query waits for it. */
export async function openEmbedded(folder: string): Promise<Database> {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = await lockFolder(folder);
  // Recompiling PostgreSQL with the optimising compiler costs more in start-up time and memory than it returns.
  setFlagsFromString('--liftoff-only');
  const script = packagePath('dist/src/db/embedded-thread.js');
  return new Embedded(new Worker(script, { workerData: clusterIn(folder), execArgv: [] }), lock);
}

/** PGlite, on a thread of its own: it never yields during a query, and would stall every socket and timer. */
class Embedded implements Database {
  readonly embedded = true;
  readonly isTransaction = false;
  private readonly listeners = new Map<string, Listener>();
  private turn: Promise<unknown> = Promise.resolve();
  private pending?: { resolve(rows: never[]): void; reject(error: Error): void };
  private fault?: Error;

  constructor(
    private readonly thread: Worker,
    readonly local: FolderLock,
  ) {
    thread.on('message', (answer: Answer) => {
      if ('notification' in answer)
        this.listeners.get(answer.notification[0])?.notified(answer.notification[1]);
      else if ('rows' in answer) this.pending?.resolve(answer.rows as never[]);
      else this.pending?.reject(new Error(answer.failure));
    });
    thread.on('error', (error) => {
      this.fault = new SignoffError('unavailable', `The embedded database has stopped: ${error.message}`);
      this.pending?.reject(this.fault);
    });
  }

  query<Row>(text: string | Statement, parameters?: unknown[]): Promise<Row[]> {
    return this.inTurn(() => this.run(text, parameters));
  }

  afterCommit(action: () => void): void {
    action();
  }

  transaction<T>(work: (tx: Sql) => Promise<T>): Promise<T> {
    return this.inTurn(() => transact((text, parameters) => this.run(text, parameters), work));
  }

  async listen(channel: string, listener: Listener): Promise<void> {
    this.listeners.set(channel, listener);
    await this.query(`listen ${channel}`);
  }

  async close(): Promise<void> {
    await this.inTurn(async () => {
      if (!this.fault) await this.ask({});
      this.fault = new SignoffError('unavailable', 'The server is shutting down.');
    });
    await this.thread.terminate();
    await this.local.release();
  }

  /** There is one connection, so a query or a whole transaction waits for all before it. */
  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.turn.then(work);
    this.turn = result.catch(() => {});
    return result;
  }

  private run(text: string | Statement, parameters?: unknown[]): Promise<never[]> {
    return this.ask({ text: typeof text === 'string' ? text : text.text, parameters });
  }

  private ask(question: Question): Promise<never[]> {
    return new Promise((resolve, reject) => {
      if (this.fault) return reject(this.fault);
      this.pending = { resolve, reject };
      this.thread.postMessage(question);
    });
  }
}
